/* access.h: decides whether a caller may do something. Nothing else does.
 * Invariants: The root user may do everything. For all others a policy's Deny wins, except that a
 *             bucket's owner can always reach its policy. What nothing allows is refused. */
#pragma once

#include "keys/records/user_record.h"
#include "src/iam/access/policy.h"

struct access_request {
    enum action action;
    struct slice user;                  /* The caller's id, or absent if it is anonymous. */
    struct user_traits traits;          /* That user's. */
    const struct bucket_record *bucket; /* NULL for an action on the service. */
    const struct policy *policy;        /* The bucket's, or NULL. */
    enum grant_level grant;             /* The operator's, to this user on this bucket. */
    struct slice key;                   /* As for policy_judge. */
    const struct attributes *object;    /* NULL unless it is about a version that exists. */
    struct slice initiator;             /* Of the upload that it is about. */
    struct slice new_acl;               /* The one that it would store. */
    const struct request_context *request_context; /* Only a policy needs these two. */
    uint64_t *steps_left;                          /* For matching. It is lowered. */
};

/* Only ACCESS_ALLOW allows. */
enum access_decision access_decide(const struct access_request *access_request);
/* Whether the bucket has handed to this writer the choice of its objects' ACLs: by ObjectWriter, or
 * by WRITE in its own ACL. A policy that allows writing does not. */
bool access_trusts_writer(const struct bucket_record *bucket, struct slice user);
/* Whether a bucket is open to callers that it does not name. The policy may be NULL. */
bool access_is_public(const struct bucket_record *bucket, const struct policy *policy);
