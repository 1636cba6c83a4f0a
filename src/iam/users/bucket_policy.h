/* bucket_policy.h: reading a bucket's stored policy. */
#pragma once

#include "src/iam/access/policy.h"
#include "src/object/bucket.h"

/* The bucket must be from the same snapshot. *out is NULL if it has none. */
MUST_USE bool bucket_read_policy(struct snapshot *snapshot, const struct bucket *bucket,
                                 struct arena *arena, const struct policy **out, struct error *err);
/* For use in an edit. An edit of the stored policy gives no namesake what it kept from it, but the
 * same policy, put again, means the present holders of its names. */
MUST_USE bool bucket_set_policy(struct decision *decision, struct bucket *bucket, struct slice text,
                                const struct policy *parsed, struct error *err);
