/* change_notice.h describes a change to an object or a bucket. A command passes this description to
 * the synchronous projectors, which add their own writes to the command's transaction.
 *
 * Invariants: Every transaction that changes a version or the usage, or deletes a bucket, passes
 * one change_notice, after it has declared its own intents.
 *
 * Threads: A change_notice belongs to the thread that runs the decision. */
#pragma once

#include "keys/records/event_record.h"
#include "raft/transact.h"

struct bucket;

struct change_notice {
    const struct bucket *bucket; /* From bucket_require in this decision. */
    struct slice key;            /* Empty if the whole bucket is deleted. */
    struct cause cause;
    const struct manifest *version; /* Added, removed or amended. NULL for an open upload. */
    struct counters usage;          /* The amounts to add to the bucket's usage. */
    /* The current version before and after the change, if the change touches it. */
    struct listed before;
    struct listed after;
    bool is_removal; /* `version` is deleted for good. */
};

typedef bool change_notice_fn(struct decision *decision, const struct change_notice *notice,
                              struct error *err);
