/* roster.h defines the roster, the single replicated row that lists the members of the cluster.
 *
 * Invariants: A transaction that adds anchored references checks this row, so its chunks lie on
 * nodes that were active when it was applied. A member that has left never comes back.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/row.h"

#define ROSTER_KEY SLICE("!cluster|roster")

enum {
    MEMBERS_MAX = 64,
    COPIES_DEFAULT = 3,
    COPIES_MAX = 7,
    MEMBER_ADDRESS_SIZE = 264,
};

/* These numbers are stored. A member only moves down this list. */
enum member_state {
    MEMBER_JOINING = 0, /* Receives the log, but owns no chunks yet. */
    MEMBER_ACTIVE = 1,  /* Owns chunks, and may vote. */
    /* Owns no chunks, and stays until their owners have all those that it holds. */
    MEMBER_DRAINING = 2,
    MEMBER_LEAVING = 3, /* Stays only until it is out of the Raft group. */
    MEMBER_STATES
};

extern const char *const member_state_names[MEMBER_STATES];

struct member {
    uint64_t id;
    enum member_state state;
    uint64_t weight;                   /* Its capacity in GiB, at least 1. */
    char address[MEMBER_ADDRESS_SIZE]; /* Empty on a single node that does not listen for peers. */
};

struct roster {
    uint64_t versionstamp; /* VERSIONSTAMP_ABSENT until the first node has added itself. */
    size_t copies;
    size_t count;
    struct member members[MEMBERS_MAX];
};

void member_put(GString *out, const struct member *member);
void member_take(struct cursor *cursor, struct member *out);

struct slice roster_encode(struct arena *arena, const struct roster *roster);
/* An absent row decodes as an empty roster. */
MUST_USE bool roster_decode(struct row row, struct roster *out, struct error *err);

/* Returns NULL if no member has this id. As with strchr, the caller may write through the result
 * only if its roster is writable. */
struct member *roster_find(const struct roster *roster, uint64_t id);
size_t roster_count_active(const struct roster *roster);
void roster_drop(struct roster *roster, const struct member *member);
