/* context_keys.h: what a policy's conditions can ask about a request. Each fact is a condition key.
 */
#pragma once

#include "src/base/slice.h"

/* clang-format off */
#define FACT_LIST(X) \
    X(FACT_CURRENT_TIME,       "aws:CurrentTime") \
    X(FACT_EPOCH_TIME,         "aws:EpochTime") \
    X(FACT_SOURCE_IP,          "aws:SourceIp") \
    X(FACT_SECURE_TRANSPORT,   "aws:SecureTransport") \
    X(FACT_TLS_VERSION,        "s3:TlsVersion") \
    X(FACT_REGION,             "aws:RequestedRegion") \
    X(FACT_VIA_SERVICE,        "aws:ViaAWSService") \
    X(FACT_ABSENT,             "aws:MultiFactorAuthPresent") \
    X(FACT_REFERER,            "aws:Referer") \
    X(FACT_USER_AGENT,         "aws:UserAgent") \
    X(FACT_USER_NAME,          "aws:username") \
    X(FACT_USER_ID,            "aws:userid") \
    X(FACT_PRINCIPAL_ACCOUNT,  "aws:PrincipalAccount") \
    X(FACT_PRINCIPAL_ARN,      "aws:PrincipalArn") \
    X(FACT_PRINCIPAL_TYPE,     "aws:PrincipalType") \
    X(FACT_IS_SERVICE,         "aws:PrincipalIsAWSService") \
    X(FACT_OWNER,              "aws:ResourceAccount") \
    X(FACT_S3_OWNER,           "s3:ResourceAccount") \
    X(FACT_AUTH_TYPE,          "s3:authType") \
    X(FACT_SIGNATURE_VERSION,  "s3:signatureversion") \
    X(FACT_SIGNATURE_AGE,      "s3:signatureAge") \
    X(FACT_CONTENT_SHA256,     "s3:x-amz-content-sha256") \
    X(FACT_PREFIX,             "s3:prefix") \
    X(FACT_DELIMITER,          "s3:delimiter") \
    X(FACT_MAX_KEYS,           "s3:max-keys") \
    X(FACT_VERSION_ID,         "s3:VersionId") \
    X(FACT_IF_MATCH,           "s3:if-match") \
    X(FACT_IF_NONE_MATCH,      "s3:if-none-match") \
    X(FACT_CREATES_OBJECT,     "s3:ObjectCreationOperation") \
    X(FACT_COPY_SOURCE,        "s3:x-amz-copy-source") \
    X(FACT_METADATA_DIRECTIVE, "s3:x-amz-metadata-directive") \
    X(FACT_EXISTING_TAG,       "s3:ExistingObjectTag/") \
    X(FACT_ACL,                "s3:x-amz-acl") \
    X(FACT_GRANT_READ,         "s3:x-amz-grant-read") \
    X(FACT_GRANT_WRITE,        "s3:x-amz-grant-write") \
    X(FACT_GRANT_READ_ACP,     "s3:x-amz-grant-read-acp") \
    X(FACT_GRANT_WRITE_ACP,    "s3:x-amz-grant-write-acp") \
    X(FACT_GRANT_FULL_CONTROL, "s3:x-amz-grant-full-control") \
    X(FACT_STORAGE_CLASS,      "s3:x-amz-storage-class") \
    X(FACT_REDIRECT,           "s3:x-amz-website-redirect-location") \
    X(FACT_ENCRYPTION,         "s3:x-amz-server-side-encryption") \
    X(FACT_CUSTOMER_ALGORITHM, "s3:x-amz-server-side-encryption-customer-algorithm") \
    X(FACT_KMS_KEY,            "s3:x-amz-server-side-encryption-aws-kms-key-id") \
    X(FACT_REQUEST_TAG,        "s3:RequestObjectTag/") \
    X(FACT_REQUEST_TAG_KEYS,   "s3:RequestObjectTagKeys") \
    X(FACT_LOCK_MODE,          "s3:object-lock-mode") \
    X(FACT_LOCK_UNTIL,         "s3:object-lock-retain-until-date") \
    X(FACT_LOCK_DAYS,          "s3:object-lock-remaining-retention-days") \
    X(FACT_LEGAL_HOLD,         "s3:object-lock-legal-hold")

#define AS_FACT(id, name) id,
enum fact { FACT_LIST(AS_FACT) FACTS };
/* clang-format on */

#define FACT_BIT(fact) ((uint64_t)1 << (fact))
/* Those from FACT_ACL on, which say what a write asks for its object. */
#define FACTS_OF_ATTRIBUTES (FACT_BIT(FACTS) - FACT_BIT(FACT_ACL))
/* A policy that asks for one of these needs format 2: an older build would not understand it. */
#define FACTS_OF_FORMAT_2 \
    (FACT_BIT(FACT_TLS_VERSION) | FACT_BIT(FACT_REGION) | FACT_BIT(FACT_VIA_SERVICE) | \
     FACT_BIT(FACT_ABSENT) | FACT_BIT(FACT_REDIRECT))

struct facts {
    /* Text, or absent. The three that are about tags each hold a pair list. */
    struct slice values[FACTS];
    /* Of FACT_BIT: those that are not known yet. They are taken in the caller's favour, so the
     * question must be asked again before anything is done. */
    uint64_t pending;
};
