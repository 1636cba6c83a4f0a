/* drive_listing.h lists the drives of any node, with their state and their room. It asks another
 * node by CALL_LIST_DRIVES.
 *
 * Invariants: A listing touches no drive but the data folder, so one that hangs does not hold it
 * up. A built-in drive that others have replaced is listed only while it holds data.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/placement/replicas.h"

/* These numbers are sent to other nodes. */
enum drive_state {
    DRIVE_STATE_OK,
    DRIVE_STATE_FULL,
    DRIVE_STATE_DRAINING,
    DRIVE_STATE_FAILED,
    DRIVE_STATE_HUNG,
    DRIVE_STATE_MISSING,
    DRIVE_STATE_OUT,
    DRIVE_STATE_WAITING,
    DRIVE_STATE_DOWN,
    DRIVE_STATES
};
extern const char *const drive_state_names[DRIVE_STATES];

struct drive_entry {
    uint64_t id;
    enum drive_state state;
    const char *path; /* NULL if its node has not answered. Errors and room are then unknown. */
    uint64_t size_bytes;
    uint64_t free_bytes;
    uint64_t reserve_bytes;
    uint64_t held_bytes;
    uint64_t errors;
    uint64_t away_ms;
    const char *cause; /* Why it is away, or empty. */
};

struct drive_listing {
    size_t count;
    struct drive_entry entries[DRIVE_SLOTS];
};

/* Call this before the node answers its peers. `asks_for_layout` is whether it was given --zone or
 * --parity. */
void drive_listing_serve(struct replicas *replicas, bool asks_for_layout);

/* The texts in the results of these three live in the arena. */
struct drive_entry drive_listing_describe(const struct replicas *replicas, struct drive *drive,
                                          struct arena *arena);
void drive_listing_of_own(const struct replicas *replicas, struct arena *arena,
                          struct drive_listing *out);
/* Of a node that cannot be asked, it gives what the roster and the node's last gauges say. */
void drive_listing_of_member(const struct replicas *replicas, const struct roster *roster,
                             const struct member *member, struct arena *arena,
                             struct drive_listing *out);
