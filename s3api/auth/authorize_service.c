#include "s3api/auth/authorize_service.h"

#include "s3api/auth/authorizer.h"
#include "s3api/auth/request_context.h"
#include "src/iam/users/bucket_policy.h"

enum {
    /* ListBuckets weighs the policy of every bucket, so no one of them may take long. */
    LISTING_STEPS_MAX = 100 * 1000
};

static bool has_policies(const struct request *request) {
    return identity_has_policies(&request->caller.principal.identity);
}

/* Unless the result is ACCESS_ALLOW, `err` is the refusal. */
static enum access_decision decide_service(const struct request *request,
                                           struct access_target target, struct error *err) {
    struct bucket unborn = {.name = request->name.bucket, .record.location = target.location};
    struct authorizer authorizer = {.bucket = &unborn, .is_without_bucket = true};
    authorizer_begin_checks(&authorizer);
    enum access_decision result = authorizer_decide(request, &authorizer, target);
    authorizer_require_allow(&authorizer, result, err);
    arena_release(&authorizer.arena);
    return result;
}

static bool require_service(const struct request *request, struct access_target target,
                            struct error *err) {
    enum access_decision result = decide_service(request, target, err);
    if (result == ACCESS_IMPLICIT_DENY && target.action == ACTION_CREATE_BUCKET &&
        request->caller.user.ptr && !request->caller.principal.traits.is_member &&
        !identity_is_narrowed(&request->caller.principal.identity))
        return error_explain(err, ERR_ACCESS_DENIED, "This user may not create %s.",
                             has_policies(request) ? "this bucket" : "buckets");
    return result == ACCESS_ALLOW;
}

bool authorize_service(struct request *request, enum action action, struct error *err) {
    /* A new bucket's region is in the body, so authorize_creation decides again. */
    uint64_t pending = action == ACTION_CREATE_BUCKET ? CONTEXT_BIT(CONTEXT_REGION) : 0;
    return require_service(request, (struct access_target){action, .pending = pending}, err);
}

bool authorize_some_listing(struct request *request, struct error *err) {
    enum access_decision result =
        decide_service(request, (struct access_target){.action = ACTION_LIST_ALL_BUCKETS}, err);
    return result == ACCESS_ALLOW || (result == ACCESS_IMPLICIT_DENY && request->caller.user.ptr);
}

static bool require_on_new_bucket(const struct request *request, const struct bucket_record *record,
                                  enum action action, struct error *err) {
    return require_service(request, (struct access_target){action, .location = record->location},
                           err);
}

bool authorize_creation(struct request *request, struct bucket_record *record, bool has_tags,
                        struct error *err) {
    if (!require_on_new_bucket(request, record, ACTION_CREATE_BUCKET, err) ||
        (has_tags && !require_on_new_bucket(request, record, ACTION_PUT_BUCKET_TAGS, err)) ||
        (record->has_lock &&
         !(require_on_new_bucket(request, record, ACTION_PUT_BUCKET_LOCK, err) &&
           require_on_new_bucket(request, record, ACTION_PUT_VERSIONING, err))))
        return false;
    bool keeps_ownership =
        !record->ownership || require_on_new_bucket(request, record, ACTION_PUT_OWNERSHIP, err);
    bool keeps_acl = !acl_is_shared(record->acl, record->owner) ||
                     require_on_new_bucket(request, record, ACTION_PUT_BUCKET_ACL, err);
    if (!request->caller.principal.traits.is_confined)
        return keeps_ownership && keeps_acl;
    if (!keeps_ownership)
        record->ownership = OWNERSHIP_UNSET;
    if (!keeps_acl)
        record->acl = NO_SLICE;
    return true;
}

/* What is open to all does not count, or every public bucket would be shown. */
static bool may_list(const struct request *request, const struct authorizer *authorizer) {
    struct access_target list = {
        ACTION_LIST_BUCKET,    .listed_prefix = SLICE(""),  .listed_delimiter = SLICE("/"),
        .is_side_check = true, .is_unknown_to_minio = true, .ignores_public = true};
    struct access_target locate = list;
    locate.action = ACTION_GET_LOCATION;
    /* MinIO also shows a bucket to those who may ask for its location. */
    return authorizer_decide(request, authorizer, list) == ACCESS_ALLOW ||
           (request->caller.principal.traits.is_confined &&
            authorizer_decide(request, authorizer, locate) == ACCESS_ALLOW);
}

/* Whether the bucket is the caller's or its account's, or is granted to either. */
static bool is_given(const struct request *request, const struct authorizer *authorizer) {
    const struct account_holder *holder = request->caller.principal.identity.holder;
    return !authorizer_needs_grant(request, authorizer->bucket) ||
           authorizer->grant != GRANT_NONE || authorizer->holder_grant != GRANT_NONE ||
           (holder && slice_equal(holder->id, authorizer->bucket->record.owner));
}

static bool is_shown(const struct request *request, struct authorizer *authorizer) {
    bool is_own = is_given(request, authorizer);
    if (is_own && !has_policies(request))
        return true;
    /* Only a policy's Allow shows the buckets that are neither owned nor granted. */
    struct access_target list_all = {ACTION_LIST_ALL_BUCKETS, .is_confined = !is_own};
    struct error ignored;
    if (has_policies(request) && decide_service(request, list_all, &ignored) == ACCESS_ALLOW)
        return true;
    authorizer_begin_checks(authorizer);
    *authorizer->steps_left = LISTING_STEPS_MAX;
    /* One bucket whose policy is damaged must not end the listing. */
    return bucket_read_policy(request->view.snapshot, authorizer->bucket, &authorizer->arena,
                              &authorizer->policy, &ignored) &&
           may_list(request, authorizer);
}

bool authorize_listed_bucket(struct request *request, const struct bucket *bucket, bool *out,
                             struct error *err) {
    struct authorizer authorizer = {.bucket = bucket};
    bool is_loaded = authorizer_load_grants(&authorizer, request, request->view.snapshot, err);
    *out = is_loaded && is_shown(request, &authorizer);
    arena_release(&authorizer.arena);
    return is_loaded;
}
