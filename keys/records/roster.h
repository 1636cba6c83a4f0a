/* roster.h defines the roster, the single replicated row that lists the members of the cluster and
 * their drives.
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
    ZONE_SIZE = 64,
    ROSTER_DRIVES_MAX = 1024,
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
    /* At format level 1 the rest is zeroed. */
    char zone[ZONE_SIZE]; /* Empty if it has none. */
    size_t asked_parity;  /* 0 if it has no wish. */
    bool is_out;          /* It has been down for --heal-after, so others take its place. */
};

/* A member that has none of these has one drive: its data folder, with the member's own id. */
struct roster_drive {
    uint64_t id;
    uint64_t node;
    uint64_t weight; /* Its capacity in MiB, at least 1. */
    uint8_t slot;    /* Its bit in its node's gauges. */
    bool is_draining;
    bool is_out; /* It has been out of service for --heal-after. */
};

struct roster {
    uint64_t versionstamp; /* VERSIONSTAMP_ABSENT until the first node has added itself. */
    size_t copies;         /* One more than the parity: the number of failures to survive. */
    size_t count;
    struct member members[MEMBERS_MAX];
    size_t drive_count;
    struct roster_drive drives[ROSTER_DRIVES_MAX];
};

/* These two leave out the fields of format level 2. */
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

/* Returns NULL if it lists no such drive. A member's built-in drive is never listed. */
const struct roster_drive *roster_find_drive(const struct roster *roster, uint64_t id);
bool roster_has_drives(const struct roster *roster, uint64_t node);
void roster_drop_drives(struct roster *roster, uint64_t node);
