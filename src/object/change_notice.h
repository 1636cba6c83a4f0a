/* change_notice.h: what a command tells the synchronous projectors of the change that it has
 * decided on. Invariants: Every transaction that changes a version, or deletes a bucket, gives one
 * notice, after its own intents. */
#pragma once

#include "keys/records/event_record.h"
#include "raft/transact.h"

struct bucket;

struct change_notice {
    const struct bucket *bucket; /* From bucket_require in this decision. */
    struct slice key;            /* Empty if the whole bucket is deleted. */
    struct cause cause;
    const struct manifest *version; /* The one that is added, removed or amended. */
    struct counters usage;          /* What is added to the bucket's. */
    struct listed before;           /* The current version, if the change touches it. */
    struct listed after;
};

typedef bool change_notice_fn(struct decision *decision, const struct change_notice *change_notice,
                              struct error *err);
