/* classify.h holds every decision of collection as a pure function: whether a chunk may be
 * unlinked, what to do with a queue entry or a possible orphan, and when an upload is abandoned.
 * The callers read the rows and the clock, and act on the answer.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/reference_record.h"

/* What gc_may_unlink needs to know about one chunk. */
struct unlink_view {
    bool has_count_record; /* This field and fence_ts must come from one snapshot. */
    uint64_t fence_ts;
    uint64_t written_at_ts;
};

/* The fence's rule. It never returns true for a chunk that is referenced, or that an upload can
 * still come to reference. */
bool gc_may_unlink(struct unlink_view view);

/* What gc_may_drop_copy needs to know about a chunk in a pack. */
struct drop_view {
    /* The snapshot that has fence_ts names a stack for it, which was then read and found intact. */
    bool is_in_intact_stack;
    uint64_t fence_ts;
    uint64_t written_at_ts;
};

/* The fence's rule for a repacked chunk. A later stamp may be that of an upload which came after
 * the chunk was swept from its stack, or after the stack was damaged. */
bool gc_may_drop_copy(struct drop_view view);

/* What one snapshot says of an extent whose file is on this node. */
struct extent_view {
    bool has_row;
    bool is_wanted; /* The row names this file, or healing is about to. */
    /* Every shard that the row names in its place is on a drive that is up, and is not marked. */
    bool has_stand_in;
};

/* A file that is not needed may go once the fence of that snapshot is above its stamp. */
bool gc_needs_extent(struct extent_view view);

/* A verdict and its reason, as the metrics label them. */
struct case_labels {
    const char *verdict;
    const char *reason;
};

enum sweep_case {
    SWEEP_RECLAIM,           /* Delete the entry and the count record; unlink the chunk. */
    SWEEP_SKIP_UNREADABLE,   /* Touch nothing. */
    SWEEP_DROP_REFERENCED,   /* These three delete the entry alone. */
    SWEEP_DROP_SUPERSEDED,   /* The record names a newer entry, which serves its own grace. */
    SWEEP_DROP_NOT_QUEUED,   /* There is no record, or it names no entry. */
    SWEEP_CLEAR_STALE_CLAIM, /* Delete the entry, and the live record's claim to it. */
    SWEEP_CASES
};

extern const struct case_labels sweep_labels[SWEEP_CASES];

/* `count_value` is the stored count record, or absent. */
enum sweep_case classify_sweep(uint64_t entry_ts, struct slice count_value);

enum orphan_case {
    ORPHAN_RECLAIM,
    ORPHAN_REQUEUE, /* A zero count that no queue entry would ever collect. */
    ORPHAN_KEEP_WITHIN_GRACE,
    ORPHAN_KEEP_REFERENCED,
    ORPHAN_KEEP_QUEUED,
    ORPHAN_KEEP_UNREADABLE,
    /* Was ORPHAN_RECLAIM, but an upload reached the chunk before the unlink. */
    ORPHAN_KEEP_CHANGED,
    ORPHAN_CASES
};

extern const struct case_labels orphan_labels[ORPHAN_CASES];

struct orphan_view {
    uint64_t written_at_ts;
    uint64_t boundary_ts;
    struct slice count_value;
    bool has_queue_entry;
};

enum orphan_case classify_orphan(struct orphan_view view);

/* Returns whether the writer of a staging attempt has been silent since before `boundary_ts`. The
 * attempt is then presumed dead, unless a node says that it is still running. */
bool gc_is_abandoned(const struct marker *marker, uint64_t boundary_ts);
