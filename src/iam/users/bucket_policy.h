/* bucket_policy.h reads and stores a bucket's policy, together with the serials that say which
 * users its names refer to (see reused_name.h).
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/policy.h"
#include "src/object/bucket.h"

/* `bucket` must come from the same snapshot. *out is NULL if the bucket has no policy. */
MUST_USE bool bucket_read_policy(struct snapshot *snapshot, const struct bucket *bucket,
                                 struct arena *arena, const struct policy **out, struct error *err);
/* Call this from a bucket_edit_fn. Editing the stored policy does not give a user with a reused
 * name what the old policy withheld from it. Putting the same policy again, unchanged, makes its
 * names refer to the users who have them now. */
MUST_USE bool bucket_set_policy(struct decision *decision, struct bucket *bucket, struct slice text,
                                const struct policy *parsed, struct error *err);
