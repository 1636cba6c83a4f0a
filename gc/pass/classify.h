/* classify.h: every decision of collection, as pure functions. */
#pragma once

#include "keys/records/reference_record.h"

/* Never true for a chunk that is referenced, or that an upload can still come to reference. */
struct unlink_view {
    bool has_count_record; /* These two are from one snapshot. */
    uint64_t fence_ts;
    uint64_t written_at_ts;
};

bool gc_may_unlink(struct unlink_view view);

/* A verdict and its reason, as the metrics label them. */
struct case_labels {
    const char *verdict;
    const char *reason;
};

enum sweep_case {
    SWEEP_RECLAIM,           /* Delete the entry and the record, then the blob. */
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
    ORPHAN_KEEP_CHANGED, /* Was ORPHAN_RECLAIM, but an upload reached it before the unlink. */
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

/* Whether the writer of a staging attempt is taken for dead, unless a node says that it runs. */
bool gc_is_abandoned(const struct marker *marker, uint64_t boundary_ts);
