#include "src/iam/access/action.h"

#include "src/iam/access/pattern.h"

G_STATIC_ASSERT(ACTIONS <= 8 * sizeof(action_set));

/* clang-format off */
const struct action_rule action_rules[ACTIONS] = {
    [ACTION_LIST_ALL_BUCKETS]    = {"s3:ListAllMyBuckets",                 SUBJECT_SERVICE,  PERMISSION_NONE,      GRANT_NONE},
    [ACTION_CREATE_BUCKET]       = {"s3:CreateBucket",                     SUBJECT_SERVICE,  PERMISSION_NONE,      GRANT_NONE},
    [ACTION_DELETE_BUCKET]       = {"s3:DeleteBucket",                     SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_LIST_BUCKET]         = {"s3:ListBucket",                       SUBJECT_BUCKET,   PERMISSION_READ,      GRANT_READ_ONLY},
    [ACTION_LIST_VERSIONS]       = {"s3:ListBucketVersions",               SUBJECT_BUCKET,   PERMISSION_READ,      GRANT_READ_ONLY},
    [ACTION_LIST_UPLOADS]        = {"s3:ListBucketMultipartUploads",       SUBJECT_BUCKET,   PERMISSION_READ,      GRANT_READ_WRITE},
    [ACTION_GET_LOCATION]        = {"s3:GetBucketLocation",                SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_GET_BUCKET_ACL]      = {"s3:GetBucketAcl",                     SUBJECT_BUCKET,   PERMISSION_READ_ACP,  GRANT_NONE},
    [ACTION_PUT_BUCKET_ACL]      = {"s3:PutBucketAcl",                     SUBJECT_BUCKET,   PERMISSION_WRITE_ACP, GRANT_NONE},
    [ACTION_GET_POLICY]          = {"s3:GetBucketPolicy",                  SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_POLICY]          = {"s3:PutBucketPolicy",                  SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_DELETE_POLICY]       = {"s3:DeleteBucketPolicy",               SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_POLICY_STATUS]   = {"s3:GetBucketPolicyStatus",            SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_PUBLIC_BLOCK]    = {"s3:GetBucketPublicAccessBlock",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_PUBLIC_BLOCK]    = {"s3:PutBucketPublicAccessBlock",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_OWNERSHIP]       = {"s3:GetBucketOwnershipControls",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_OWNERSHIP]       = {"s3:PutBucketOwnershipControls",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_VERSIONING]      = {"s3:GetBucketVersioning",              SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_PUT_VERSIONING]      = {"s3:PutBucketVersioning",              SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_BUCKET_LOCK]     = {"s3:GetBucketObjectLockConfiguration", SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_BUCKET_LOCK]     = {"s3:PutBucketObjectLockConfiguration", SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_LIFECYCLE]       = {"s3:GetLifecycleConfiguration",        SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_LIFECYCLE]       = {"s3:PutLifecycleConfiguration",        SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_CORS]            = {"s3:GetBucketCORS",                    SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_CORS]            = {"s3:PutBucketCORS",                    SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_BUCKET_TAGS]     = {"s3:GetBucketTagging",                 SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_BUCKET_TAGS]     = {"s3:PutBucketTagging",                 SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_NOTIFICATION]    = {"s3:GetBucketNotification",            SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_NOTIFICATION]    = {"s3:PutBucketNotification",            SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_ENCRYPTION]      = {"s3:GetEncryptionConfiguration",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_ENCRYPTION]      = {"s3:PutEncryptionConfiguration",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_REQUEST_PAYMENT] = {"s3:GetBucketRequestPayment",          SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_GET_ABAC]            = {"s3:GetBucketAbac",                    SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_ACCELERATE]      = {"s3:GetAccelerateConfiguration",       SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_ANALYTICS]       = {"s3:GetAnalyticsConfiguration",        SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_INVENTORY]       = {"s3:GetInventoryConfiguration",        SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_LOGGING]         = {"s3:GetBucketLogging",                 SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_METADATA_TABLE]  = {"s3:GetBucketMetadataTableConfiguration", SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_METRICS]         = {"s3:GetMetricsConfiguration",          SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_REPLICATION]     = {"s3:GetReplicationConfiguration",      SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_TIERING]         = {"s3:GetIntelligentTieringConfiguration", SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_WEBSITE]         = {"s3:GetBucketWebsite",                 SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_WEBSITE]         = {"s3:PutBucketWebsite",                 SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_DELETE_WEBSITE]      = {"s3:DeleteBucketWebsite",              SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_PUT_REPLICATION]     = {"s3:PutReplicationConfiguration",      SUBJECT_BUCKET,   PERMISSION_NONE,      GRANT_NONE},
    [ACTION_REPLICATE_OBJECT]    = {"s3:ReplicateObject",                  SUBJECT_KEY,      PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_REPLICATE_DELETE]    = {"s3:ReplicateDelete",                  SUBJECT_KEY,      PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_REPLICATE_TAGS]      = {"s3:ReplicateTags",                    SUBJECT_KEY,      PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_GET_OBJECT]          = {"s3:GetObject",                        SUBJECT_CONTENTS, PERMISSION_READ,      GRANT_READ_ONLY},
    [ACTION_GET_VERSION]         = {"s3:GetObjectVersion",                 SUBJECT_CONTENTS, PERMISSION_READ,      GRANT_READ_ONLY},
    [ACTION_GET_ATTRIBUTES]      = {"s3:GetObjectAttributes",              SUBJECT_CONTENTS, PERMISSION_READ,      GRANT_READ_ONLY},
    [ACTION_GET_VERSION_ATTRIBUTES] = {"s3:GetObjectVersionAttributes",    SUBJECT_CONTENTS, PERMISSION_READ,      GRANT_READ_ONLY},
    [ACTION_PUT_OBJECT]          = {"s3:PutObject",                        SUBJECT_KEY,      PERMISSION_WRITE,     GRANT_READ_WRITE},
    [ACTION_DELETE_OBJECT]       = {"s3:DeleteObject",                     SUBJECT_KEY,      PERMISSION_WRITE,     GRANT_READ_WRITE},
    [ACTION_DELETE_VERSION]      = {"s3:DeleteObjectVersion",              SUBJECT_KEY,      PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_GET_OBJECT_ACL]      = {"s3:GetObjectAcl",                     SUBJECT_CONTENTS, PERMISSION_READ_ACP,  GRANT_READ_ONLY},
    [ACTION_GET_VERSION_ACL]     = {"s3:GetObjectVersionAcl",              SUBJECT_CONTENTS, PERMISSION_READ_ACP,  GRANT_READ_ONLY},
    [ACTION_PUT_OBJECT_ACL]      = {"s3:PutObjectAcl",                     SUBJECT_CONTENTS, PERMISSION_WRITE_ACP, GRANT_READ_WRITE},
    [ACTION_PUT_VERSION_ACL]     = {"s3:PutObjectVersionAcl",              SUBJECT_CONTENTS, PERMISSION_WRITE_ACP, GRANT_READ_WRITE},
    [ACTION_GET_OBJECT_TAGS]     = {"s3:GetObjectTagging",                 SUBJECT_TAGS,     PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_GET_VERSION_TAGS]    = {"s3:GetObjectVersionTagging",          SUBJECT_TAGS,     PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_PUT_OBJECT_TAGS]     = {"s3:PutObjectTagging",                 SUBJECT_TAGS,     PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_PUT_VERSION_TAGS]    = {"s3:PutObjectVersionTagging",          SUBJECT_TAGS,     PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_DELETE_OBJECT_TAGS]  = {"s3:DeleteObjectTagging",              SUBJECT_TAGS,     PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_DELETE_VERSION_TAGS] = {"s3:DeleteObjectVersionTagging",       SUBJECT_TAGS,     PERMISSION_NONE,      GRANT_READ_WRITE},
    [ACTION_GET_RETENTION]       = {"s3:GetObjectRetention",               SUBJECT_LOCK,     PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_PUT_RETENTION]       = {"s3:PutObjectRetention",               SUBJECT_LOCK,     PERMISSION_NONE,      GRANT_NONE},
    [ACTION_GET_LEGAL_HOLD]      = {"s3:GetObjectLegalHold",               SUBJECT_LOCK,     PERMISSION_NONE,      GRANT_READ_ONLY},
    [ACTION_PUT_LEGAL_HOLD]      = {"s3:PutObjectLegalHold",               SUBJECT_LOCK,     PERMISSION_NONE,      GRANT_NONE},
    [ACTION_BYPASS_GOVERNANCE]   = {"s3:BypassGovernanceRetention",        SUBJECT_KEY,      PERMISSION_NONE,      GRANT_NONE},
    [ACTION_ABORT_UPLOAD]        = {"s3:AbortMultipartUpload",             SUBJECT_UPLOAD,   PERMISSION_WRITE,     GRANT_READ_WRITE},
    [ACTION_LIST_PARTS]          = {"s3:ListMultipartUploadParts",         SUBJECT_UPLOAD,   PERMISSION_WRITE,     GRANT_READ_WRITE},
};

/* Actions of AWS that no route of Talus checks. A policy may name them, to no effect. */
static const char *const unrouted[] = {
    "s3:CreateAccessGrant", "s3:CreateAccessPoint", "s3:CreateBucketMetadataTableConfiguration",
    "s3:CreateJob", "s3:DeleteAccessGrant", "s3:DeleteAccessPoint", "s3:DeleteAccessPointPolicy",
    "s3:DeleteBucketMetadataTableConfiguration", "s3:DescribeJob",
    "s3:GetAccessGrant", "s3:GetAccessPoint", "s3:GetAccessPointPolicy",
    "s3:GetAccessPointPolicyStatus", "s3:GetAccountPublicAccessBlock", "s3:GetDataAccess",
    "s3:GetObjectTorrent",
    "s3:GetObjectVersionForReplication", "s3:GetObjectVersionTorrent", "s3:InitiateReplication",
    "s3:ListAccessGrants", "s3:ListAccessPoints", "s3:ListJobs", "s3:ListTagsForResource",
    "s3:ObjectOwnerOverrideToBucketOwner", "s3:PauseReplication", "s3:PutAccelerateConfiguration",
    "s3:PutAccessPointPolicy", "s3:PutAccountPublicAccessBlock", "s3:PutAnalyticsConfiguration",
    "s3:PutBucketAbac", "s3:PutBucketLogging", "s3:PutBucketRequestPayment",
    "s3:PutIntelligentTieringConfiguration", "s3:PutInventoryConfiguration",
    "s3:PutMetricsConfiguration", "s3:RestoreObject", "s3:TagResource",
    "s3:UntagResource", "s3:UpdateBucketMetadataInventoryTableConfiguration",
    "s3:UpdateBucketMetadataJournalTableConfiguration", "s3:UpdateObjectEncryption",
};
/* clang-format on */

static const enum action on_version[ACTIONS] = {
    [ACTION_GET_OBJECT] = ACTION_GET_VERSION,
    [ACTION_GET_ATTRIBUTES] = ACTION_GET_VERSION_ATTRIBUTES,
    [ACTION_DELETE_OBJECT] = ACTION_DELETE_VERSION,
    [ACTION_GET_OBJECT_ACL] = ACTION_GET_VERSION_ACL,
    [ACTION_PUT_OBJECT_ACL] = ACTION_PUT_VERSION_ACL,
    [ACTION_GET_OBJECT_TAGS] = ACTION_GET_VERSION_TAGS,
    [ACTION_PUT_OBJECT_TAGS] = ACTION_PUT_VERSION_TAGS,
    [ACTION_DELETE_OBJECT_TAGS] = ACTION_DELETE_VERSION_TAGS,
};

bool action_set_add(action_set *set, struct slice name) {
    AUTO_ARENA arena = {0};
    struct pattern pattern = pattern_of(&arena, name, PATTERN_WILDCARDS | PATTERN_ANY_CASE);
    action_set found = 0;
    for (enum action action = 0; action < ACTIONS; action++)
        if (pattern_matches(pattern, slice_of(action_rules[action].name), PLAIN_MATCHER))
            found |= ACTION_BIT(action);
    *set |= found;
    bool is_known = found != 0;
    for (size_t i = 0; i < G_N_ELEMENTS(unrouted) && !is_known; i++)
        is_known = pattern_matches(pattern, slice_of(unrouted[i]), PLAIN_MATCHER);
    return is_known;
}

enum action action_on_version(enum action action, bool names_version) {
    return names_version && on_version[action] ? on_version[action] : action;
}

action_set action_set_with_versions(action_set set) {
    for (enum action action = 0; action < ACTIONS; action++)
        if (set & ACTION_BIT(action))
            set |= ACTION_BIT(action_on_version(action, true));
    return set & ACTION_BIT(ACTION_LIST_BUCKET) ? set | ACTION_BIT(ACTION_LIST_VERSIONS) : set;
}
