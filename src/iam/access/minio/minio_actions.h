/* minio_actions.h finds which of Talus's actions a statement covers at MinIO. MinIO asks for fewer
 * actions than AWS: s3:GetObject also reads old versions, for example.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/action.h"
#include "src/iam/access/policy_json.h"

struct minio_actions {
    json_t *named;    /* The statement's Action, or NULL. */
    json_t *excepted; /* Its NotAction, or NULL. */
    bool denies;
    bool is_of_key; /* The policy is a service account's. */
};

action_set minio_actions_covered(const struct minio_actions *actions);
/* Whether the name, which may have wildcards, matches an action that MinIO asks for in a request
 * that Talus serves. */
bool minio_action_is_served(struct slice name);
