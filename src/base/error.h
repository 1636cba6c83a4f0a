/* error.h defines the one error type, and the HTTP status, S3 name and message of every error code.
 * A function that fails fills in a struct error and returns false. The failing call picks the code,
 * and its callers add context.
 *
 * Invariants: `cause` is for the log. A client sees only `detail` or, if that is empty, the code's
 * message.
 *
 * Threads: There is no shared state. Only one thread at a time may use a struct error. */
#pragma once

#include <stdbool.h>

#include "src/base/compiler.h"

/* clang-format off */
#define ERRORS(X) \
    X(ERR_INTERNAL,            500, "InternalError",            "The server failed. Try again.") \
    X(ERR_CORRUPT,             500, "InternalError",            "Stored data is damaged or missing.") \
    X(ERR_NEWER_FORMAT,        500, "InternalError",            "The store has a newer format than this node reads.") \
    X(ERR_NOT_IMPLEMENTED,     501, "NotImplemented",           "Talus does not support this request.") \
    X(ERR_REMOTE_REFUSES,      502, "RemoteRefuses",            "The remote has refused the request.") \
    X(ERR_UNAVAILABLE,         503, "ServiceUnavailable",       "The write was not confirmed. Try again.") \
    X(ERR_NO_QUORUM,           503, "ServiceUnavailable",       "Too few nodes are reachable. Try again.") \
    X(ERR_NOT_READY,           503, "ServiceUnavailable",       "The node is starting.") \
    X(ERR_STALE_ANCHOR,        503, "ServiceUnavailable",       "The upload was too slow to commit. Try again.") \
    X(ERR_CHUNK_GONE,          503, "ServiceUnavailable",       "The source was deleted meanwhile. Try again.") \
    X(ERR_SOURCE_CHANGED,      503, "SlowDown",                 "The source keeps changing. Try again.") \
    X(ERR_SLOW_DOWN,           503, "SlowDown",                 "The server is busy. Try again.") \
    X(ERR_DISK_FULL,           507, "InsufficientStorage",      "The server's disk is full. Reads and deletes still work.") \
    X(ERR_ACCESS_DENIED,       403, "AccessDenied",             "Access denied.") \
    X(ERR_BAD_ACCESS_KEY,      403, "InvalidAccessKeyId",       "This access key does not exist.") \
    X(ERR_BAD_SIGNATURE,       403, "SignatureDoesNotMatch",    "The signature is wrong. Check the secret key.") \
    X(ERR_CLOCK_SKEW,          403, "RequestTimeTooSkewed",     "The request's date is over 15 minutes off the server's.") \
    X(ERR_BAD_AUTH_HEADER,     400, "AuthorizationHeaderMalformed", "The Authorization header is malformed.") \
    X(ERR_BAD_AUTH_QUERY,      400, "AuthorizationQueryParametersError", "The presigned URL is malformed.") \
    X(ERR_INVALID_TOKEN,       400, "InvalidToken",             "The session token is not valid for this access key.") \
    X(ERR_EXPIRED_TOKEN,       400, "ExpiredToken",             "The session has expired.") \
    X(ERR_BAD_WEB_TOKEN,       400, "InvalidIdentityToken",     "The web identity token is not valid.") \
    X(ERR_EXPIRED_WEB_TOKEN,   400, "ExpiredTokenException",    "The web identity token has expired.") \
    X(ERR_PROVIDER_FAILS,      400, "IDPCommunicationError",    "The identity provider cannot be reached.") \
    X(ERR_VALIDATION,          400, "ValidationError",          "A parameter is not valid.") \
    X(ERR_INVALID_ACTION,      400, "InvalidAction",            "Talus does not support this action.") \
    X(ERR_SESSION_TOO_LARGE,   400, "PackedPolicyTooLarge",     "The session's policies and tags are too large.") \
    X(ERR_BAD_REQUEST,         400, "BadRequest",               "The HTTP request is malformed.") \
    X(ERR_INVALID_ARGUMENT,    400, "InvalidArgument",          "An argument is not valid.") \
    X(ERR_INVALID_REQUEST,     400, "InvalidRequest",           "The request is not valid.") \
    X(ERR_INVALID_URI,         400, "InvalidURI",               "The URI cannot be parsed.") \
    X(ERR_INVALID_DIGEST,      400, "InvalidDigest",            "Content-MD5 is not a base64 MD5.") \
    X(ERR_BAD_DIGEST,          400, "BadDigest",                "The body does not match its checksum.") \
    X(ERR_SHA256_MISMATCH,     400, "XAmzContentSHA256Mismatch", "The body does not match x-amz-content-sha256.") \
    X(ERR_INCOMPLETE_BODY,     400, "IncompleteBody",           "The body is not as long as declared.") \
    X(ERR_MALFORMED_TRAILER,   400, "MalformedTrailerError",    "The trailer is malformed.") \
    X(ERR_MALFORMED_XML,       400, "MalformedXML",             "The XML is malformed.") \
    X(ERR_BODY_TOO_LONG,       400, "MaxMessageLengthExceeded", "The request's body is too long.") \
    X(ERR_TOO_LARGE,           400, "EntityTooLarge",           "One upload or part holds at most 5 GiB.") \
    X(ERR_TOO_SMALL,           400, "EntityTooSmall",           "Every part but the last needs at least 5 MiB.") \
    X(ERR_KEY_TOO_LONG,        400, "KeyTooLongError",          "A key has at most 1024 bytes.") \
    X(ERR_METADATA_TOO_LARGE,  400, "MetadataTooLarge",         "The metadata is too large.") \
    X(ERR_INVALID_BUCKET_NAME, 400, "InvalidBucketName",        "A bucket name has 3 to 63 lower-case letters, digits, dots and hyphens.") \
    X(ERR_TOO_MANY_BUCKETS,    400, "TooManyBuckets",           "There can be at most 10000 buckets.") \
    X(ERR_INVALID_LOCATION,    400, "InvalidLocationConstraint", "A location has at most 63 printable characters.") \
    X(ERR_INVALID_CLASS,       400, "InvalidStorageClass",      "This storage class is not valid here.") \
    X(ERR_INVALID_REDIRECT,    400, "InvalidRedirectLocation",  "A redirect location starts with /, http:// or https://.") \
    X(ERR_INVALID_PART,        400, "InvalidPart",              "A part is missing, or its ETag or checksum differs.") \
    X(ERR_INVALID_PART_ORDER,  400, "InvalidPartOrder",         "The parts are not in ascending order.") \
    X(ERR_MALFORMED_POLICY,    400, "MalformedPolicy",          "The policy is not valid.") \
    X(ERR_MALFORMED_ACL,       400, "MalformedACLError",        "The ACL is not valid.") \
    X(ERR_ACLS_DISABLED,       400, "AccessControlListNotSupported", "The bucket does not allow ACLs.") \
    X(ERR_ACL_BARS_OWNERSHIP,  400, "InvalidBucketAclWithObjectOwnership", "BucketOwnerEnforced needs a private bucket ACL.") \
    X(ERR_UNKNOWN_EMAIL,       400, "UnresolvableGrantByEmailAddress", "No user has this email address.") \
    X(ERR_MISSING_ACL,         400, "MissingSecurityHeader",    "The request has no ACL.") \
    X(ERR_UNEXPECTED_CONTENT,  400, "UnexpectedContent",        "This request has no body.") \
    X(ERR_INVALID_TAG,         400, "InvalidTag",               "A tag is not valid.") \
    X(ERR_INVALID_RETENTION,   400, "InvalidRetentionPeriod",   "A default retention is 1 to 36500 days, or 1 to 100 years.") \
    X(ERR_BAD_VERSIONING,      400, "IllegalVersioningConfigurationException", "The versioning configuration is not valid.") \
    X(ERR_INVALID_CIPHER,      400, "InvalidEncryptionAlgorithmError", "The only algorithm is AES256.") \
    X(ERR_MALFORMED_FORM,      400, "MalformedPOSTRequest",     "The body is not well-formed multipart/form-data.") \
    X(ERR_FORM_TOO_LONG,       400, "MaxPostPreDataLengthExceededError", "The fields before the file are too long.") \
    X(ERR_INVALID_FORM_POLICY, 400, "InvalidPolicyDocument",    "The form's policy is not valid.") \
    X(ERR_TOO_MANY_USERS,      400, "LimitExceeded",            "There are too many users or keys.") \
    X(ERR_CURSOR_EXPIRED,      400, "CursorExpired",            "The cursor has expired.") \
    X(ERR_BAD_TOKEN,           401, "Unauthorized",             "Send the right token, as Authorization: Bearer TOKEN.") \
    X(ERR_CORS_FORBIDDEN,      403, "AccessForbidden",          "The bucket's CORS rules do not allow this request.") \
    X(ERR_QUOTA_EXCEEDED,      403, "QuotaExceeded",            "The quota is used up. Reads and deletes still work.") \
    X(ERR_NO_SUCH_VERSION,     404, "NoSuchVersion",            "The object has no such version.") \
    X(ERR_NO_SUCH_POLICY,      404, "NoSuchBucketPolicy",       "The bucket has no policy.") \
    X(ERR_NO_SUCH_CORS,        404, "NoSuchCORSConfiguration",  "The bucket has no CORS rules.") \
    X(ERR_NO_SUCH_LIFECYCLE,   404, "NoSuchLifecycleConfiguration", "The bucket has no lifecycle rules.") \
    X(ERR_NO_SUCH_TAGS,        404, "NoSuchTagSet",             "The bucket has no tags.") \
    X(ERR_NO_WEBSITE,          404, "NoSuchWebsiteConfiguration", "The bucket is not a website.") \
    X(ERR_NO_REPLICATION,      404, "ReplicationConfigurationNotFoundError", "The bucket has no replication rules.") \
    X(ERR_NO_METADATA_TABLE,   404, "MetadataConfigurationNotFound", "The bucket has no metadata tables.") \
    X(ERR_NO_CONFIGURATION,    404, "NoSuchConfiguration",      "The bucket has no configuration with this id.") \
    X(ERR_NO_ANNOTATION,       404, "NoSuchAnnotation",         "The object has no annotation of this name.") \
    X(ERR_NO_PUBLIC_BLOCK,     404, "NoSuchPublicAccessBlockConfiguration", "The bucket has no public access block.") \
    X(ERR_NO_OWNERSHIP,        404, "OwnershipControlsNotFoundError", "The bucket has no ownership controls.") \
    X(ERR_NO_ENCRYPTION,       404, "ServerSideEncryptionConfigurationNotFoundError", "The bucket has no default encryption.") \
    X(ERR_NO_BUCKET_LOCK,      404, "ObjectLockConfigurationNotFoundError", "The bucket does not have object lock.") \
    X(ERR_NO_OBJECT_LOCK,      404, "NoSuchObjectLockConfiguration", "The object has no such lock.") \
    X(ERR_NO_SUCH_USER,        404, "NoSuchEntity",             "No user has this name or key.") \
    X(ERR_NO_SUCH_BUCKET,      404, "NoSuchBucket",             "No bucket has this name.") \
    X(ERR_NO_SUCH_KEY,         404, "NoSuchKey",                "No object has this key.") \
    X(ERR_NO_SUCH_UPLOAD,      404, "NoSuchUpload",             "No open upload has this id.") \
    X(ERR_NO_SUCH_REMOTE,      404, "NoSuchRemote",             "No remote has this name.") \
    X(ERR_NO_SUCH_NODE,        404, "NoSuchNode",               "No member has this id or address.") \
    X(ERR_NO_SUCH_CHANNEL,     404, "NoSuchChannel",            "No channel has this name.") \
    X(ERR_NO_SUCH_ROUTE,       404, "NotFound",                 "Nothing is served at this path.") \
    X(ERR_METHOD_NOT_ALLOWED,  405, "MethodNotAllowed",         "This method is not allowed here.") \
    X(ERR_READ_ONLY,           405, "MethodNotAllowed",         "The node was started with --read-only.") \
    X(ERR_BUCKET_EXISTS,       409, "BucketAlreadyOwnedByYou",  "You already own this bucket.") \
    X(ERR_BUCKET_TAKEN,        409, "BucketAlreadyExists",      "Another user has a bucket of this name.") \
    X(ERR_BUCKET_STATE,        409, "InvalidBucketState",       "The bucket's settings do not allow this.") \
    X(ERR_USER_EXISTS,         409, "EntityAlreadyExists",      "The name, key or email address is taken.") \
    X(ERR_USER_IN_USE,         409, "DeleteConflict",           "The user still owns buckets.") \
    X(ERR_BUCKET_NOT_EMPTY,    409, "BucketNotEmpty",           "The bucket still holds objects.") \
    X(ERR_VERSION_EXISTS,      409, "VersionAlreadyExists",     "The key has a version with this id already.") \
    X(ERR_REMOTE_CONFLICT,     409, "RemoteConflict",           "The remote exists with another URL, or is in use.") \
    X(ERR_CHANNEL_EXISTS,      409, "ChannelAlreadyExists",     "A channel or database of this name exists, with another token or other settings.") \
    X(ERR_CHANNEL_IN_USE,      409, "ChannelInUse",             "The channel is in use.") \
    X(ERR_OUTCOME_UNKNOWN,     409, "OutcomeUnknown",           "The outcome is unknown: the write was not confirmed in time, and may or may not have committed.") \
    X(ERR_MEMBERSHIP,          409, "MembershipConflict",       "The cluster cannot make this change.") \
    X(ERR_FORMAT_HELD,         409, "FormatHeldBack",           "This needs a later format level than the store has.") \
    X(ERR_LENGTH_REQUIRED,     411, "MissingContentLength",     "The body's length must be declared.") \
    X(ERR_PRECONDITION,        412, "PreconditionFailed",       "A condition of the request does not hold.") \
    X(ERR_INVALID_RANGE,       416, "InvalidRange",             "The range is outside the object.") \
    X(ERR_INVALID_PART_NUMBER, 416, "InvalidPartNumber",        "The object has no such part.") \
    X(ERR_URI_TOO_LONG,        414, "RequestURITooLong",        "The request's path and query have at most 48 KiB.") \
    X(ERR_HEADERS_TOO_LARGE,   431, "RequestHeaderSectionTooLarge", "The request's path, query and headers have at most 48 KiB.")

#define AS_CODE(id, ...) id,
enum error_code { ERRORS(AS_CODE) };
/* clang-format on */

struct error {
    enum error_code code;
    char cause[320];  /* "put object: write pack: No space left on device" */
    char detail[200]; /* Empty unless set by error_explain. */
    int system_code;  /* 0 unless error_errno has set it to errno. */
};

/* These five macros always return false, so that a caller can return their result. */
#define error_code(err, code) error_set(err, code, "%s", error_message_of(code))
#define error_set(err, code, ...) error_raised(error_fill(err, code, false, __VA_ARGS__))
/* As error_set, but the client reads the text too. Use it when the request is at fault. */
#define error_explain(err, code, ...) error_raised(error_fill(err, code, true, __VA_ARGS__))
/* Appends errno's text. The code is ERR_DISK_FULL for ENOSPC and EDQUOT, and else ERR_INTERNAL. */
#define error_errno(err, ...) error_raised(error_fill_errno(err, __VA_ARGS__))
/* Puts context in front of the cause, and keeps the code. */
#define error_wrap(err, ...) error_raised(error_prefix(err, __VA_ARGS__))

/* Returns whether the process lacked descriptors or memory, which says nothing of a file. */
bool error_is_lack_of_resources(const struct error *err);

unsigned error_status(const struct error *err);
const char *error_name(const struct error *err);
/* Returns the text that a client may read. It is always valid UTF-8 without control characters. */
const char *error_message(const struct error *err);

/* The macros above are built from these functions. error_raised is separate and inline so that
 * static analysis sees that the result is always false. */
const char *error_message_of(enum error_code code);
struct error *error_fill(struct error *err, enum error_code code, bool for_client,
                         const char *format, ...) PRINTF(4, 5);
struct error *error_fill_errno(struct error *err, const char *format, ...) PRINTF(2, 3);
struct error *error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);

static inline bool error_raised(const struct error *err) {
    (void)err;
    return false;
}
