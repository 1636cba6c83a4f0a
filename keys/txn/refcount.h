/* refcount.h computes what adding and removing references does to a chunk's count and to its entry
 * in the collection queue. Each node runs it when it applies a transaction.
 *
 * Invariants: A chunk whose count falls to zero has exactly one queue entry, which its count record
 * names. A count that would fall below zero fails the transaction. Clamping it would hide a bug,
 * and could queue a live chunk.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/reference_record.h"
#include "keys/txn/txn.h"

/* All that one transaction does to one chunk. */
struct chunk_delta {
    uint64_t anchored;         /* References added after anchoring. */
    uint64_t oldest_anchor_ts; /* The oldest anchor among those references. */
    uint64_t copied;           /* References added by a copy, without anchoring. */
    uint64_t removed;
};

void chunk_delta_add(struct chunk_delta *delta, const struct op *op);

struct count_plan {
    enum verdict verdict; /* The other fields are valid only with TXN_COMMITTED. */
    struct count_record record;
    uint64_t dequeue_ts; /* The queue entry to delete, or 0. */
    uint64_t enqueue_ts; /* The queue entry to add, or 0. */
};

/* Returns the rows to write for `delta`, or why it is refused. `stored` is the count record's
 * value, or absent. */
struct count_plan plan_count(struct slice stored, const struct chunk_delta *delta,
                             uint64_t fence_ts, uint64_t commit_ts);
/* Whether a reclaim of the entry queued at `queued_ts` may delete this record. */
bool plan_allows_reclaim(struct slice stored, uint64_t queued_ts);
