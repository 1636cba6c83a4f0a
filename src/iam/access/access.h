/* access.h decides whether a caller may perform an action. It combines the caller's policies,
 * ownership, the bucket's policy, ACLs and the operator's grants, and no other module makes that
 * decision. It does no I/O: s3api/auth/authorizer.c gathers the inputs.
 *
 * Invariants: The root user may do everything. For all other callers a Deny in any policy wins,
 * except that a bucket's policy cannot keep its owner from reading, replacing and deleting it. A
 * policy of a key or a session, or a boundary, never allows what would be refused without it. No
 * member of an account may do what its holder may not, but by a grant of its own. Whatever nothing
 * allows is refused.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/user_record.h"
#include "src/iam/access/standing.h"

struct access_request {
    enum action action;
    struct slice user;         /* The caller's id, or absent if it is anonymous. */
    struct user_traits traits; /* The caller's serial, and whether it may create buckets. */
    struct identity identity;
    struct slice bucket_name; /* Empty for ListAllMyBuckets. Only an identity's policies need it. */
    /* NULL for an action on the service, or on a bucket that the request creates. */
    const struct bucket_record *bucket;
    const struct policy *policy;     /* The bucket's, or NULL. */
    enum grant_level grant;          /* What the operator grants this user on this bucket. */
    enum grant_level holder_grant;   /* The same for the holder of the caller's account. */
    bool ignores_public;             /* What is open to all callers allows nothing. */
    struct slice key;                /* As for policy_evaluate. */
    const struct attributes *object; /* NULL unless the action is on a version that exists. */
    struct slice initiator;          /* Of the upload that the action is on. */
    struct slice new_acl;            /* The ACL that the request would store. */
    const struct request_context *request_context; /* Only a policy needs this and `steps_left`. */
    /* If not NULL, a policy from MinIO sees this in place of `request_context`. */
    const struct request_context *minio_context;
    /* The budget for matching patterns. access_decide lowers it. */
    uint64_t *steps_left;
    /* Is set for a refusal: to POLICY_OF_IDENTITY if nothing allows the request. May be NULL. */
    enum policy_kind *denied_by;
};

/* Every result but ACCESS_ALLOW is a refusal. */
enum access_decision access_decide(const struct access_request *request);
/* Whether the bucket lets this writer choose the ACLs of the objects that it writes. The
 * ObjectWriter setting does, and so does WRITE in the bucket's ACL. A policy that allows writing
 * does not. */
bool access_trusts_writer(const struct bucket_record *bucket, struct slice user);
/* Whether the object's own ACL opens it to callers that it does not name. */
bool access_is_object_public(const struct bucket_record *bucket, const struct attributes *object);
/* Whether a bucket is open to callers that it does not name. The policy may be NULL. */
bool access_is_public(const struct bucket_record *bucket, const struct policy *policy);
