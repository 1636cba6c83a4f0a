/* refcount.h: what a change of references does to a chunk's count and queue entry.
 * Invariants: A chunk whose count falls to zero has exactly one queue entry, which its record
 *             names. A count is never clamped: that would queue a live chunk over a bug. */
#pragma once

#include "keys/records/reference_record.h"
#include "keys/txn/txn.h"

/* All that one transaction does to one chunk. */
struct chunk_delta {
    uint64_t anchored;         /* References added after anchoring. */
    uint64_t oldest_anchor_ts; /* Of those. */
    uint64_t copied;           /* References added without. */
    uint64_t removed;
};

void chunk_delta_add(struct chunk_delta *delta, const struct op *op);

struct count_plan {
    enum verdict verdict; /* The rest holds only with TXN_COMMITTED. */
    struct count_record record;
    uint64_t dequeue_ts; /* The queue entry to delete, or 0. */
    uint64_t enqueue_ts; /* The queue entry to add, or 0. */
};

/* `stored` is the count record's value, or absent. */
struct count_plan plan_count(struct slice stored, const struct chunk_delta *delta,
                             uint64_t fence_ts, uint64_t commit_ts);
/* Whether a reclaim of the entry queued at `queued_ts` may delete this record. */
bool plan_allows_reclaim(struct slice stored, uint64_t queued_ts);
