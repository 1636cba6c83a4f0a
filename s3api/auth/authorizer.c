#include "s3api/auth/authorizer.h"

#include "s3api/auth/minio_context.h"
#include "s3api/auth/request_context.h"
#include "src/iam/sessions/principal.h"
#include "src/iam/users/bucket_policy.h"
#include "src/iam/users/user.h"

static bool is_root(const struct request *request) {
    return slice_is(request->caller.user, ROOT_USER);
}

bool authorizer_needs_grant(const struct request *request, const struct bucket *bucket) {
    return !is_root(request) && !slice_equal(request->caller.principal.id, bucket->record.owner);
}

bool authorizer_load_grants(struct authorizer *authorizer, const struct request *request,
                            struct snapshot *snapshot, struct error *err) {
    const struct principal *principal = &request->caller.principal;
    const struct account_holder *holder = principal->identity.holder;
    const struct bucket *bucket = authorizer->bucket;
    bool can_have_grant = principal->id.ptr && !principal_is_role(principal);
    return (!can_have_grant || !authorizer_needs_grant(request, bucket) ||
            user_find_grant(snapshot, bucket, principal->id, &authorizer->grant, err)) &&
           (!holder || slice_equal(holder->id, bucket->record.owner) ||
            user_find_grant(snapshot, bucket, holder->id, &authorizer->holder_grant, err));
}

void authorizer_begin_checks(struct authorizer *authorizer) {
    authorizer->steps_left = arena_new(&authorizer->arena, uint64_t, 1);
    *authorizer->steps_left = MATCH_STEPS_MAX;
    authorizer->denial = arena_new(&authorizer->arena, struct denial, 1);
}

/* Terraform and the SDKs give the id of the caller's account. */
static bool is_expected_owner(const struct request *request, const struct bucket *bucket,
                              struct slice expected) {
    struct account own = principal_account(&request->caller.principal, request->arena);
    struct slice owner = own.holder.ptr ? own.holder : SLICE(ROOT_USER);
    return slice_equal(expected, user_id_name(bucket->record.owner)) ||
           (slice_equal(expected, own.id) && slice_equal(owner, bucket->record.owner));
}

bool authorizer_load(struct authorizer *authorizer, const struct request *request,
                     struct snapshot *snapshot, const char *owner_header, struct error *err) {
    const struct bucket *bucket = authorizer->bucket;
    struct slice expected_owner = request_header(request, owner_header);
    if (expected_owner.ptr && !is_expected_owner(request, bucket, expected_owner))
        return error_code(err, ERR_ACCESS_DENIED);
    if (is_root(request))
        return true;
    authorizer_begin_checks(authorizer);
    return bucket_read_policy(snapshot, bucket, &authorizer->arena, &authorizer->policy, err) &&
           authorizer_load_grants(authorizer, request, snapshot, err);
}

bool authorizer_open(struct request *request, struct error *err) {
    authorizer_free(request->authorizer);
    request->authorizer = g_new0(struct authorizer, 1);
    request->authorizer->bucket = &request->bucket;
    if (!request->bucket.name.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    return authorizer_load(request->authorizer, request, request->view.snapshot,
                           "x-amz-expected-bucket-owner", err);
}

void authorizer_free(struct authorizer *authorizer) {
    if (authorizer)
        arena_release(&authorizer->arena);
    g_free(authorizer);
}

static void build_context(const struct request *request, const struct authorizer *authorizer,
                          const struct access_target *target, struct arena *arena,
                          struct request_context *out) {
    *out = (struct request_context){.pending = target->pending};
    context_add_caller(request, authorizer->bucket, arena, out);
    if (target->is_side_check) {
        out->values[CONTEXT_PREFIX] = target->listed_prefix;
        out->values[CONTEXT_DELIMITER] = target->listed_delimiter;
    } else {
        context_add_operation(request, target->upload, arena, out);
    }
    if (target->copied_tags.len)
        context_add_tags(target->copied_tags, out);
    if (target->object)
        out->values[CONTEXT_EXISTING_TAG] = target->object->tags;
    if (target->version)
        out->values[CONTEXT_VERSION_ID] =
            arena_copy(arena, slice_of(version_id_text(*target->version).text));
}

static enum access_decision decide_as_minio(const struct request *request,
                                            const struct authorizer *authorizer,
                                            struct access_request access_request,
                                            uint64_t pending) {
    AUTO_ARENA arena = {0};
    struct request_context context = {.pending = pending};
    minio_context_add(request, authorizer->bucket, access_request.object, &arena, &context);
    access_request.minio_context = &context;
    return access_decide(&access_request);
}

enum access_decision authorizer_decide(const struct request *request,
                                       const struct authorizer *authorizer,
                                       struct access_target target) {
    AUTO_ARENA arena = {0};
    struct request_context context;
    bool needs_context =
        authorizer->policy || identity_has_policies(&request->caller.principal.identity);
    if (needs_context)
        build_context(request, authorizer, &target, &arena, &context);
    struct access_request access_request = {
        .action = target.action,
        .user = request->caller.principal.id,
        .traits = request->caller.principal.traits,
        .identity = request->caller.principal.identity,
        .bucket_name = authorizer->bucket->name,
        .bucket = authorizer->is_without_bucket ? NULL : &authorizer->bucket->record,
        .policy = authorizer->policy,
        .grant = authorizer->grant,
        .holder_grant = authorizer->holder_grant,
        .ignores_public = target.ignores_public,
        .key = target.key,
        .object = target.object,
        .initiator = target.upload ? target.upload->initiator : NO_SLICE,
        .new_acl = target.new_acl,
        .request_context = needs_context ? &context : NULL,
        .steps_left = authorizer->steps_left,
        .denied_by = authorizer->denial ? &authorizer->denial->by : NULL,
    };
    if (authorizer->denial && request->caller.user.ptr)
        authorizer->denial->action = action_rules[target.action].name;
    access_request.traits.is_confined |= target.is_confined;
    enum access_decision result = access_decide(&access_request);
    if (result == ACCESS_ALLOW && !target.is_unknown_to_minio &&
        minio_context_is_needed(&access_request.identity))
        result = decide_as_minio(request, authorizer, access_request, target.pending);
    /* A Deny of a copy source also covers its versions. */
    bool may_be_denied =
        result == ACCESS_ALLOW && needs_context && context_drop_source_version(&context);
    return may_be_denied && access_decide(&access_request) == ACCESS_EXPLICIT_DENY
               ? ACCESS_EXPLICIT_DENY
               : result;
}

bool authorizer_require_allow(const struct authorizer *authorizer, enum access_decision result,
                              struct error *err) {
    if (result == ACCESS_ALLOW)
        return true;
    const struct denial *denial = authorizer->denial;
    if (result == ACCESS_TOO_COSTLY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Matching %s to this request takes over %d steps.",
                             policy_kind_name(denial->by), MATCH_STEPS_MAX);
    if (result == ACCESS_EXPLICIT_DENY)
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied by %s.",
                             policy_kind_name(denial->by));
    if (!denial->action)
        return error_code(err, ERR_ACCESS_DENIED);
    bool is_on_bucket = denial->by == POLICY_OF_IDENTITY && !authorizer->is_without_bucket;
    return error_explain(err, ERR_ACCESS_DENIED, "Access denied: %s %s.",
                         is_on_bucket ? "no identity policy, bucket policy, grant or ACL allows"
                                      : policy_kind_lack(denial->by),
                         denial->action);
}

bool authorizer_has_grant(const struct request *request) {
    return request->authorizer->grant != GRANT_NONE;
}
