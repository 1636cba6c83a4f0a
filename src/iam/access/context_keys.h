/* context_keys.h lists the context keys, such as aws:SourceIp: the properties of a request that a
 * policy's conditions can test. s3api/auth/request_context.c fills in their values.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/compiler.h"
#include "src/base/slice.h"

/* clang-format off */
#define CONTEXT_LIST(X) \
    X(CONTEXT_CURRENT_TIME,       "aws:CurrentTime") \
    X(CONTEXT_EPOCH_TIME,         "aws:EpochTime") \
    X(CONTEXT_SOURCE_IP,          "aws:SourceIp") \
    X(CONTEXT_SECURE_TRANSPORT,   "aws:SecureTransport") \
    X(CONTEXT_TLS_VERSION,        "s3:TlsVersion") \
    X(CONTEXT_REGION,             "aws:RequestedRegion") \
    X(CONTEXT_VIA_SERVICE,        "aws:ViaAWSService") \
    X(CONTEXT_ABSENT,             "aws:MultiFactorAuthAge") \
    X(CONTEXT_HAS_MFA,            "aws:MultiFactorAuthPresent") \
    X(CONTEXT_ISSUE_TIME,         "aws:TokenIssueTime") \
    X(CONTEXT_PROVIDER,           "aws:FederatedProvider") \
    X(CONTEXT_PRINCIPAL_TAG,      "aws:PrincipalTag/") \
    X(CONTEXT_CLAIM,              "") \
    X(CONTEXT_CALL_TAG,           "aws:RequestTag/") \
    X(CONTEXT_CALL_TAG_KEYS,      "aws:TagKeys") \
    X(CONTEXT_RESOURCE_TAG,       "aws:ResourceTag/") \
    X(CONTEXT_POLICY_ARN,         "iam:PolicyARN") \
    X(CONTEXT_BOUNDARY,           "iam:PermissionsBoundary") \
    X(CONTEXT_EXTERNAL_ID,        "sts:ExternalId") \
    X(CONTEXT_SESSION_NAME,       "sts:RoleSessionName") \
    X(CONTEXT_REFERER,            "aws:Referer") \
    X(CONTEXT_USER_AGENT,         "aws:UserAgent") \
    X(CONTEXT_USER_NAME,          "aws:username") \
    X(CONTEXT_USER_ID,            "aws:userid") \
    X(CONTEXT_PRINCIPAL_ACCOUNT,  "aws:PrincipalAccount") \
    X(CONTEXT_PRINCIPAL_ARN,      "aws:PrincipalArn") \
    X(CONTEXT_PRINCIPAL_TYPE,     "aws:PrincipalType") \
    X(CONTEXT_IS_SERVICE,         "aws:PrincipalIsAWSService") \
    X(CONTEXT_OWNER,              "aws:ResourceAccount") \
    X(CONTEXT_S3_OWNER,           "s3:ResourceAccount") \
    X(CONTEXT_AUTH_TYPE,          "s3:authType") \
    X(CONTEXT_SIGNATURE_VERSION,  "s3:signatureversion") \
    X(CONTEXT_SIGNATURE_AGE,      "s3:signatureAge") \
    X(CONTEXT_CONTENT_SHA256,     "s3:x-amz-content-sha256") \
    X(CONTEXT_PREFIX,             "s3:prefix") \
    X(CONTEXT_DELIMITER,          "s3:delimiter") \
    X(CONTEXT_MAX_KEYS,           "s3:max-keys") \
    X(CONTEXT_VERSION_ID,         "s3:VersionId") \
    X(CONTEXT_IF_MATCH,           "s3:if-match") \
    X(CONTEXT_IF_NONE_MATCH,      "s3:if-none-match") \
    X(CONTEXT_CREATES_OBJECT,     "s3:ObjectCreationOperation") \
    X(CONTEXT_COPY_SOURCE,        "s3:x-amz-copy-source") \
    X(CONTEXT_METADATA_DIRECTIVE, "s3:x-amz-metadata-directive") \
    X(CONTEXT_EXISTING_TAG,       "s3:ExistingObjectTag/") \
    X(CONTEXT_ACL,                "s3:x-amz-acl") \
    X(CONTEXT_GRANT_READ,         "s3:x-amz-grant-read") \
    X(CONTEXT_GRANT_WRITE,        "s3:x-amz-grant-write") \
    X(CONTEXT_GRANT_READ_ACP,     "s3:x-amz-grant-read-acp") \
    X(CONTEXT_GRANT_WRITE_ACP,    "s3:x-amz-grant-write-acp") \
    X(CONTEXT_GRANT_FULL_CONTROL, "s3:x-amz-grant-full-control") \
    X(CONTEXT_STORAGE_CLASS,      "s3:x-amz-storage-class") \
    X(CONTEXT_REDIRECT,           "s3:x-amz-website-redirect-location") \
    X(CONTEXT_ENCRYPTION,         "s3:x-amz-server-side-encryption") \
    X(CONTEXT_CUSTOMER_ALGORITHM, "s3:x-amz-server-side-encryption-customer-algorithm") \
    X(CONTEXT_KMS_KEY,            "s3:x-amz-server-side-encryption-aws-kms-key-id") \
    X(CONTEXT_REQUEST_TAG,        "s3:RequestObjectTag/") \
    X(CONTEXT_REQUEST_TAG_KEYS,   "s3:RequestObjectTagKeys") \
    X(CONTEXT_LOCK_MODE,          "s3:object-lock-mode") \
    X(CONTEXT_LOCK_UNTIL,         "s3:object-lock-retain-until-date") \
    X(CONTEXT_LOCK_DAYS,          "s3:object-lock-remaining-retention-days") \
    X(CONTEXT_LEGAL_HOLD,         "s3:object-lock-legal-hold")

#define AS_CONTEXT_KEY(id, name) id,
enum context_key { CONTEXT_LIST(AS_CONTEXT_KEY) CONTEXT_KEYS };
/* clang-format on */

#define CONTEXT_BIT(context_key) ((uint64_t)1 << (context_key))
/* The keys from CONTEXT_ACL on, which describe the attributes that a write gives its object. */
#define CONTEXT_KEYS_OF_ATTRIBUTES (CONTEXT_BIT(CONTEXT_KEYS) - CONTEXT_BIT(CONTEXT_ACL))
/* A policy that tests one of these needs format 2, because an older build would not understand
 * it. */
#define CONTEXT_KEYS_OF_FORMAT_2 \
    ((CONTEXT_BIT(CONTEXT_SESSION_NAME + 1) - CONTEXT_BIT(CONTEXT_TLS_VERSION)) | \
     CONTEXT_BIT(CONTEXT_REDIRECT))
/* The keys that only a call of IAM or STS has. */
#define CONTEXT_KEYS_OF_CALLS \
    (CONTEXT_BIT(CONTEXT_SESSION_NAME + 1) - CONTEXT_BIT(CONTEXT_RESOURCE_TAG))

/* A session keeps only these claims of its web token, so only these can be tested after it has
 * begun. The list ends with NULL. */
extern const char *const session_claims[];

/* The ways in which a Principal can name the caller, beside its own name. */
struct aliases {
    struct slice account; /* Its account's id, or absent for an anonymous caller. */
    bool holds_account;
    struct slice holder;  /* The user that holds its account, if that is another. */
    struct slice session; /* Its session's name, if it has assumed a role. */
};

struct request_context {
    /* Each is text, or absent. The keys that are about tags or claims each hold a pair list, in
     * which a name may have several values. */
    struct slice values[CONTEXT_KEYS];
    /* The CONTEXT_BITs of the keys whose values are not known yet. Conditions on them are decided
     * in the caller's favour, so access must be decided again before anything is done. */
    uint64_t pending;
    struct aliases aliases;
    /* Only where another account's policy judges a member: the same request by its holder. */
    const struct request_context *of_holder;
};

/* One value of a context: a key, or one tag or claim of it. */
struct context_item {
    enum context_key key;
    struct slice tag; /* The tag's key, or ISSUER:CLAIM. It is empty for other keys. */
};

/* Returns false if the name is no context key. Any ISSUER:CLAIM is one, unless ISSUER is a service
 * of AWS. *out borrows from the name. */
MUST_USE bool context_item_find(struct slice name, struct context_item *out);
/* Whether AWS gives the key a value in CreateBucket, which Talus does not. */
bool context_name_is_of_creation(struct slice name);
/* Whether the item is no claim, or one of session_claims of something that looks like an issuer. */
bool context_item_outlasts_sign_in(struct context_item item);

/* Takes the item's next value off *values, which starts as the context's entry for its key. */
bool context_item_next(struct context_item item, struct slice *values, struct slice *out);
/* Returns an absent slice unless the item has exactly one value. */
struct slice context_item_single(struct context_item item, const struct request_context *context);
