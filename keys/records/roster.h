/* roster.h: the one row that says which nodes are the cluster.
 * Invariants: A commit of anchored references checks this row, so its chunks lie on nodes that
 *             were active when it applied. A member that has left never comes back. */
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
    MEMBER_JOINING = 0,  /* It gets the log, and owns no chunks yet. */
    MEMBER_ACTIVE = 1,   /* It owns chunks, and may vote. */
    MEMBER_DRAINING = 2, /* It owns none, and stays until the owners have all that it holds. */
    MEMBER_LEAVING = 3,  /* It stays only until it is out of the Raft group. */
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
    uint64_t
        versionstamp; /* The row's. VERSIONSTAMP_ABSENT before the founder has entered itself. */
    size_t copies;
    size_t count;
    struct member members[MEMBERS_MAX];
};

void member_put(GString *out, const struct member *member);
void member_take(struct cursor *cursor, struct member *out);

struct slice roster_encode(struct arena *arena, const struct roster *roster);
/* An absent row is an empty roster. */
MUST_USE bool roster_decode(struct row row, struct roster *out, struct error *err);

/* NULL if it is no member. Like strchr, it gives a pointer that is as writable as the roster. */
struct member *roster_find(const struct roster *roster, uint64_t id);
size_t roster_count_active(const struct roster *roster);
void roster_drop(struct roster *roster, const struct member *member);
