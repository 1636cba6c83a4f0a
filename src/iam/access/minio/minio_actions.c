#include "src/iam/access/minio/minio_actions.h"

#include "src/iam/access/pattern.h"

/* How the second action of a row counts in an Allow. A Deny of either action always refuses. */
enum second_role {
    IS_ENOUGH,
    IS_NEEDED,
    /* A user does not need it. In recent releases, a service account's own policy does. */
    IS_NEEDED_BY_KEY,
};

#define READ_POLICY "s3:GetBucketPolicy"

/* What MinIO asks for where Talus asks for the row's action. An action without a row is one that
 * nobody can do there, such as making an object public by its ACL, so no Allow covers it. */
/* clang-format off */
static const struct minio_check {
    const char *first;
    const char *second;
    enum second_role role;
} checks[ACTIONS] = {
    [ACTION_LIST_ALL_BUCKETS]       = {.first = "s3:ListAllMyBuckets"},
    [ACTION_CREATE_BUCKET]          = {.first = "s3:CreateBucket"},
    [ACTION_DELETE_BUCKET]          = {.first = "s3:DeleteBucket"},
    [ACTION_LIST_BUCKET]            = {.first = "s3:ListBucket"},
    [ACTION_LIST_VERSIONS]          = {"s3:ListBucketVersions", "s3:ListBucket", IS_ENOUGH},
    [ACTION_LIST_UPLOADS]           = {.first = "s3:ListBucketMultipartUploads"},
    [ACTION_GET_LOCATION]           = {.first = "s3:GetBucketLocation"},
    [ACTION_GET_BUCKET_ACL]         = {.first = READ_POLICY},
    [ACTION_GET_POLICY]             = {.first = READ_POLICY},
    [ACTION_PUT_POLICY]             = {.first = "s3:PutBucketPolicy"},
    [ACTION_DELETE_POLICY]          = {.first = "s3:DeleteBucketPolicy"},
    [ACTION_GET_POLICY_STATUS]      = {.first = "s3:GetBucketPolicyStatus"},
    [ACTION_GET_VERSIONING]         = {.first = "s3:GetBucketVersioning"},
    [ACTION_PUT_VERSIONING]         = {.first = "s3:PutBucketVersioning"},
    [ACTION_GET_BUCKET_LOCK]        = {.first = "s3:GetBucketObjectLockConfiguration"},
    [ACTION_PUT_BUCKET_LOCK]        = {.first = "s3:PutBucketObjectLockConfiguration"},
    [ACTION_GET_LIFECYCLE]          = {.first = "s3:GetLifecycleConfiguration"},
    [ACTION_PUT_LIFECYCLE]          = {.first = "s3:PutLifecycleConfiguration"},
    [ACTION_GET_CORS]               = {.first = "s3:GetBucketCors"},
    [ACTION_PUT_CORS]               = {"s3:PutBucketCors", "s3:DeleteBucketCors", IS_NEEDED},
    [ACTION_GET_BUCKET_TAGS]        = {.first = "s3:GetBucketTagging"},
    [ACTION_PUT_BUCKET_TAGS]        = {.first = "s3:PutBucketTagging"},
    [ACTION_GET_NOTIFICATION]       = {.first = "s3:GetBucketNotification"},
    [ACTION_PUT_NOTIFICATION]       = {.first = "s3:PutBucketNotification"},
    [ACTION_GET_ENCRYPTION]         = {.first = "s3:GetEncryptionConfiguration"},
    [ACTION_PUT_ENCRYPTION]         = {.first = "s3:PutEncryptionConfiguration"},
    [ACTION_GET_REQUEST_PAYMENT]    = {.first = READ_POLICY},
    [ACTION_GET_ACCELERATE]         = {.first = READ_POLICY},
    [ACTION_GET_LOGGING]            = {.first = READ_POLICY},
    [ACTION_GET_REPLICATION]        = {.first = "s3:GetReplicationConfiguration"},
    [ACTION_GET_WEBSITE]            = {.first = READ_POLICY},
    [ACTION_PUT_REPLICATION]        = {.first = "s3:PutReplicationConfiguration"},
    [ACTION_REPLICATE_OBJECT]       = {.first = "s3:ReplicateObject"},
    [ACTION_REPLICATE_DELETE]       = {.first = "s3:ReplicateDelete"},
    [ACTION_REPLICATE_TAGS]         = {.first = "s3:ReplicateTags"},
    [ACTION_GET_OBJECT]             = {.first = "s3:GetObject"},
    [ACTION_GET_VERSION]            = {.first = "s3:GetObject"},
    [ACTION_GET_ATTRIBUTES]         = {.first = "s3:GetObjectAttributes"},
    [ACTION_GET_VERSION_ATTRIBUTES] = {"s3:GetObjectVersionAttributes", "s3:GetObjectVersion", IS_NEEDED},
    [ACTION_PUT_OBJECT]             = {.first = "s3:PutObject"},
    [ACTION_DELETE_OBJECT]          = {.first = "s3:DeleteObject"},
    [ACTION_DELETE_VERSION]         = {"s3:DeleteObject", "s3:DeleteObjectVersion", IS_NEEDED_BY_KEY},
    [ACTION_GET_OBJECT_ACL]         = {.first = READ_POLICY},
    [ACTION_GET_VERSION_ACL]        = {.first = READ_POLICY},
    [ACTION_GET_OBJECT_TAGS]        = {.first = "s3:GetObjectTagging"},
    [ACTION_GET_VERSION_TAGS]       = {.first = "s3:GetObjectTagging"},
    [ACTION_PUT_OBJECT_TAGS]        = {.first = "s3:PutObjectTagging"},
    [ACTION_PUT_VERSION_TAGS]       = {.first = "s3:PutObjectTagging"},
    [ACTION_DELETE_OBJECT_TAGS]     = {.first = "s3:DeleteObjectTagging"},
    [ACTION_DELETE_VERSION_TAGS]    = {.first = "s3:DeleteObjectTagging"},
    [ACTION_GET_RETENTION]          = {.first = "s3:GetObjectRetention"},
    [ACTION_PUT_RETENTION]          = {.first = "s3:PutObjectRetention"},
    [ACTION_GET_LEGAL_HOLD]         = {.first = "s3:GetObjectLegalHold"},
    [ACTION_PUT_LEGAL_HOLD]         = {.first = "s3:PutObjectLegalHold"},
    [ACTION_BYPASS_GOVERNANCE]      = {.first = "s3:BypassGovernanceRetention"},
    [ACTION_ABORT_UPLOAD]           = {.first = "s3:AbortMultipartUpload"},
    [ACTION_LIST_PARTS]             = {.first = "s3:ListMultipartUploadParts"},
};
/* clang-format on */

/* Unlike at AWS, case counts, and s3:GetObjectVersion also stands for s3:GetObject. */
static bool name_matches(struct slice name, const char *asked) {
    if (!asked)
        return false;
    if (slice_is(name, "s3:GetObjectVersion") && g_str_equal(asked, "s3:GetObject"))
        return true;
    if (!strpbrk(name.ptr, "*?"))
        return slice_is(name, asked);
    AUTO_ARENA arena = {0};
    return pattern_matches(pattern_of(&arena, name, PATTERN_WILDCARDS), slice_of(asked),
                           PLAIN_MATCHER);
}

static bool list_matches(json_t *list, const char *asked) {
    for (size_t i = 0; i < policy_list_size(list); i++)
        if (name_matches(policy_list_text(list, i), asked))
            return true;
    return false;
}

static bool covers(const struct minio_actions *actions, const char *asked) {
    return asked && (!actions->named || list_matches(actions->named, asked)) &&
           !list_matches(actions->excepted, asked);
}

static bool covers_action(const struct minio_actions *actions, enum action action) {
    const struct minio_check *check = &checks[action];
    if (!check->first)
        return actions->denies && covers(actions, action_rules[action].name);
    bool has_first = covers(actions, check->first);
    bool has_second = covers(actions, check->second);
    if (actions->denies || check->role == IS_ENOUGH)
        return has_first || has_second;
    return has_first && (has_second || (check->role == IS_NEEDED_BY_KEY && !actions->is_of_key));
}

action_set minio_actions_covered(const struct minio_actions *actions) {
    action_set set = 0;
    for (enum action action = 0; action < ACTIONS; action++)
        if (covers_action(actions, action))
            set |= ACTION_BIT(action);
    return set;
}

bool minio_action_is_served(struct slice name) {
    for (enum action action = 0; action < ACTIONS; action++)
        if (name_matches(name, checks[action].first) || name_matches(name, checks[action].second))
            return true;
    return false;
}
