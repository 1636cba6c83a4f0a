/* walk.h goes through the entries of the audit trail's parts as one sequence, in the order of their
 * commits or in reverse.
 *
 * Invariants: A walk holds one row of each part, however long the trail is.
 *
 * Threads: A walk belongs to one thread. */
#pragma once

#include "src/trail/state.h"

/* The positions of a part from `first` up to `last`. It is empty if `first` is the greater. */
struct trail_span {
    uint64_t first;
    uint64_t last;
};

struct trail_row {
    enum trail_part part;
    uint64_t position;
    struct row row;
};

struct trail_walk {
    bool is_reversed;
    /* What has not been returned yet. A later walk of these spans goes on where this one ends. */
    struct trail_span spans[TRAIL_PARTS];
    struct scan *scans[TRAIL_PARTS];
    struct trail_row heads[TRAIL_PARTS]; /* A position of 0 means that the next is not read yet. */
};

/* Set `is_reversed` and `spans` first, and zero the rest. The arena must outlive the walk. */
void trail_walk_open(struct trail_walk *walk, struct snapshot *snapshot, struct arena *arena);
/* The row is valid until the next call. After a false result, call trail_walk_status. */
bool trail_walk_next(struct trail_walk *walk, struct trail_row *out);
MUST_USE bool trail_walk_status(struct trail_walk *walk, struct error *err);
bool trail_walk_has_more(const struct trail_walk *walk);
void trail_walk_close(struct trail_walk *walk);
#define AUTO_TRAIL_WALK AUTO(trail_walk_close) struct trail_walk
