/* quota.h refuses a write that would take a bucket, or its owner, over a quota, and keeps the
 * owner's total in step with the bucket's usage. quota/settings.h sets the quotas.
 *
 * Invariants: No commit depends on the counters that a quota is compared with, so writers of
 * different keys never conflict. Only the writes in flight can therefore pass a quota. A bucket
 * whose record shows no quota costs no read and no write here.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/quota_key.h"
#include "src/object/bucket.h"

/* Returns the bytes that a quota counts, in a usage row or in a change to one. */
int64_t quota_counted_bytes(const struct counters *usage);

/* Whether a write to the bucket may meet a quota at all. */
bool quota_may_apply(const struct bucket *bucket);
/* Fails with ERR_QUOTA_EXCEEDED unless the bucket may grow by that much, which it always may by 0
 * or less. It reads this node's latest state. */
MUST_USE bool quota_require_room(const struct objects *objects, const struct bucket *bucket,
                                 int64_t growth_bytes, struct error *err);

/* Adds to the bucket's share and to its owner's total, if the bucket has a share. Call it in every
 * transaction that changes the bucket's usage. The bucket must come from bucket_require. */
void quota_charge_owner(struct decision *decision, const struct bucket *bucket, int64_t bytes);

/* Reads a row of FAMILY_QUOTA. An absent row is 0. A share or a total may be below 0 for a while,
 * when its bucket has just joined the total or left it. */
MUST_USE bool quota_read_bytes(struct snapshot *snapshot, struct slice key, int64_t *out,
                               struct error *err);
MUST_USE bool quota_read_share(struct snapshot *snapshot, const struct bucket *bucket, int64_t *out,
                               struct error *err);

struct quota {
    uint64_t limit_bytes; /* 0 for none. */
    uint64_t used_bytes;
};

/* *out is zeroed if the user has no quota. */
MUST_USE bool quota_of_user(struct snapshot *snapshot, struct slice user_id, struct quota *out,
                            struct error *err);
