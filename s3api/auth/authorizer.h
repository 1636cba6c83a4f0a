/* authorizer.h gathers what one access check needs: the bucket's policy, the caller's grant and the
 * context keys of the request. It lets access_decide (access.h) decide, and words the refusal.
 * authorize.h and authorize_service.h say which checks an operation needs.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/access.h"

struct denial {
    enum policy_kind by;
    const char *action; /* NULL for an anonymous caller, who is told no more than it must be. */
};

struct authorizer {
    struct arena arena;
    uint64_t *steps_left;
    struct denial *denial; /* Of the last check, if that was a refusal. */
    const struct bucket *bucket;
    bool is_without_bucket;      /* The bucket does not exist, and has at most a name. */
    const struct policy *policy; /* NULL if there is none, and for the root user. */
    enum grant_level grant;
    enum grant_level holder_grant;
};

/* The action and the resource that one access check is about. */
struct access_target {
    enum action action;
    struct slice key;
    const struct version_id *version;
    const struct attributes *object;
    const struct upload_record *upload;
    struct slice new_acl;
    struct slice copied_tags;
    struct slice listed_prefix;
    struct slice listed_delimiter;
    /* The check is not for the request's own operation, so the request's headers and parameters
     * give no context keys for it. */
    bool is_side_check;
    /* MinIO makes no such check, or none with the request's own context keys. */
    bool is_unknown_to_minio;
    struct slice location; /* Of the bucket that the request creates. */
    bool is_confined;      /* The check counts only what the operator has given the caller. */
    bool ignores_public;   /* The check does not count what is open to all. */
    uint64_t pending;      /* As in struct request_context. */
};

/* Loads the policy of the request's bucket and the caller's grant on it, and checks
 * x-amz-expected-bucket-owner. It needs request->view to be open, but the checks that follow do
 * not. Call it again after target_find_bucket, or when the caller has changed. */
MUST_USE bool authorizer_open(struct request *request, struct error *err);
/* Accepts NULL. */
void authorizer_free(struct authorizer *authorizer);

/* Whether the operator has given the caller a grant on the request's bucket. */
bool authorizer_has_grant(const struct request *request);

/* As authorizer_open, for the bucket that the authorizer names. The caller releases its arena. */
MUST_USE bool authorizer_load(struct authorizer *authorizer, const struct request *request,
                              struct snapshot *snapshot, const char *owner_header,
                              struct error *err);
/* These two are steps of authorizer_load, for a caller that may need no policy. */
MUST_USE bool authorizer_load_grants(struct authorizer *authorizer, const struct request *request,
                                     struct snapshot *snapshot, struct error *err);
void authorizer_begin_checks(struct authorizer *authorizer);
/* Whether the caller is neither root nor the bucket's owner. */
bool authorizer_needs_grant(const struct request *request, const struct bucket *bucket);

enum access_decision authorizer_decide(const struct request *request,
                                       const struct authorizer *authorizer,
                                       struct access_target target);
/* Fails with ERR_ACCESS_DENIED unless `result`, of the authorizer's last check, is ACCESS_ALLOW. */
bool authorizer_require_allow(const struct authorizer *authorizer, enum access_decision result,
                              struct error *err);
