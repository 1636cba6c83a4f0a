/* minio_policy.h parses a policy that was imported from MinIO. The text is kept as it was there,
 * and gets MinIO's meaning, which differs from AWS's in its actions, resources and conditions.
 *
 * Invariants: What Talus cannot judge as MinIO does is read so that less is allowed: an Allow loses
 * what it depends on, and a Deny applies regardless of it. Each such case yields a remark.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/policy.h"

struct minio_remarks {
    /* `is_loss` says that the policy allows less than at MinIO. */
    void (*add)(void *context, bool is_loss, const char *sentence);
    void *context;
};

/* Fails with ERR_MALFORMED_POLICY. `remarks` may be NULL. *out lives as long as the arena. */
MUST_USE bool minio_policy_parse(struct slice text, enum policy_dialect dialect,
                                 const struct minio_remarks *remarks, struct arena *arena,
                                 const struct policy **out, struct error *err);
