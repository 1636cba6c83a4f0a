/* minio_conditions.h reads the conditions and patterns of a MinIO policy, so that they hold for the
 * same requests as they do there.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/action.h"
#include "src/iam/access/condition.h"
#include "src/iam/access/policy_json.h"

struct minio_condition {
    const char *op;
    const char *key;
    json_t *operands;
    action_set actions; /* Those of its statement. */
};

/* Both return false if Talus cannot judge it as MinIO does. */
MUST_USE bool minio_condition_read(struct arena *arena, const struct minio_condition *text,
                                   struct condition *out);
MUST_USE bool minio_pattern_read(struct arena *arena, struct slice text, struct pattern *out);
