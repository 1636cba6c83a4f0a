#include "s3api/auth/authorize.h"

#include "s3api/auth/request_context.h"
#include "s3api/core/routes.h"
#include "src/iam/access/access.h"
#include "src/iam/users/bucket_policy.h"
#include "src/iam/users/user.h"

enum {
    /* The limit on matching a policy, for all checks of one request together. It is about half a
     * second of work. */
    MATCH_STEPS_MAX = 100 * 1000 * 1000
};

struct authorizer {
    struct arena arena;
    uint64_t *steps_left;
    const struct bucket *bucket;
    const struct policy *policy; /* NULL if there is none, and for the root user. */
    enum grant_level grant;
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
    /* The check is not for the request's own operation, so the request's headers and parameters
     * give no context keys for it. */
    bool is_side_check;
    uint64_t pending; /* As in struct request_context. */
};

static bool is_root(const struct request *request) {
    return slice_is(request->caller.user, ROOT_USER);
}

static bool needs_grant(const struct request *request, const struct bucket *bucket) {
    return !is_root(request) && !slice_equal(request->caller.principal.id, bucket->record.owner);
}

static bool load_policy_and_grant(struct authorizer *authorizer, const struct request *request,
                                  struct snapshot *snapshot, const char *owner_header,
                                  struct error *err) {
    const struct bucket *bucket = authorizer->bucket;
    struct slice user = request->caller.principal.id;
    struct slice expected_owner = request_header(request, owner_header);
    if (expected_owner.ptr && !slice_equal(expected_owner, user_id_name(bucket->record.owner)))
        return error_code(err, ERR_ACCESS_DENIED);
    if (is_root(request))
        return true;
    authorizer->steps_left = arena_new(&authorizer->arena, uint64_t, 1);
    *authorizer->steps_left = MATCH_STEPS_MAX;
    return bucket_read_policy(snapshot, bucket, &authorizer->arena, &authorizer->policy, err) &&
           (!user.ptr || !needs_grant(request, bucket) ||
            user_find_grant(snapshot, bucket, user, &authorizer->grant, err));
}

bool authorizer_open(struct request *request, struct error *err) {
    authorizer_free(request->authorizer);
    request->authorizer = g_new0(struct authorizer, 1);
    request->authorizer->bucket = &request->bucket;
    if (!request->bucket.name.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    return load_policy_and_grant(request->authorizer, request, request->view.snapshot,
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
    if (target->is_side_check)
        out->values[CONTEXT_PREFIX] = target->listed_prefix;
    else
        context_add_operation(request, target->upload, arena, out);
    if (target->copied_tags.len)
        context_add_tags(target->copied_tags, out);
    if (target->object)
        out->values[CONTEXT_EXISTING_TAG] = target->object->tags;
    if (target->version)
        out->values[CONTEXT_VERSION_ID] =
            arena_copy(arena, slice_of(version_id_text(*target->version).text));
}

static enum access_decision decide(const struct request *request,
                                   const struct authorizer *authorizer,
                                   struct access_target target) {
    AUTO_ARENA arena = {0};
    struct request_context context;
    if (authorizer->policy)
        build_context(request, authorizer, &target, &arena, &context);
    struct access_request access_request = {
        .action = target.action,
        .user = request->caller.principal.id,
        .traits = request->caller.principal.traits,
        .bucket = &authorizer->bucket->record,
        .policy = authorizer->policy,
        .grant = authorizer->grant,
        .key = target.key,
        .object = target.object,
        .initiator = target.upload ? target.upload->initiator : NO_SLICE,
        .new_acl = target.new_acl,
        .request_context = authorizer->policy ? &context : NULL,
        .steps_left = authorizer->steps_left,
    };
    enum access_decision result = access_decide(&access_request);
    /* A Deny of a copy source also covers its versions. */
    bool may_be_denied =
        result == ACCESS_ALLOW && authorizer->policy && context_drop_source_version(&context);
    return may_be_denied && access_decide(&access_request) == ACCESS_EXPLICIT_DENY
               ? ACCESS_EXPLICIT_DENY
               : result;
}

static bool require_allow(enum access_decision result, struct error *err) {
    if (result == ACCESS_TOO_COSTLY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Matching the bucket's policy to this request takes over %d steps.",
                             MATCH_STEPS_MAX);
    if (result == ACCESS_EXPLICIT_DENY)
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied by the bucket's policy.");
    return result == ACCESS_ALLOW || error_code(err, ERR_ACCESS_DENIED);
}

static struct access_target access_target_of(enum action action, const struct object_name *name) {
    return (struct access_target){action, name->key, .version = name->version};
}

bool authorize_service(struct request *request, enum action action, struct error *err) {
    const struct principal *principal = &request->caller.principal;
    enum access_decision result =
        access_decide(&(struct access_request){action, principal->id, .traits = principal->traits});
    if (result != ACCESS_ALLOW && action == ACTION_CREATE_BUCKET && principal->id.ptr)
        return error_explain(err, ERR_ACCESS_DENIED, "This user may not create buckets.");
    return require_allow(result, err);
}

bool authorize(struct request *request, enum action action, struct slice key,
               const struct attributes *object, struct error *err) {
    /* An absent key would mean "any key", so it is replaced by an empty one. */
    struct access_target target = {action, key.ptr ? key : SLICE(""), request->name.version,
                                   .object = object};
    return require_allow(decide(request, request->authorizer, target), err);
}

bool authorize_named(struct request *request, enum action action, const struct object_name *name,
                     struct error *err) {
    return require_allow(decide(request, request->authorizer, access_target_of(action, name)), err);
}

bool authorize_comparison(struct request *request, const struct object_name *name,
                          const struct head *version, struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    struct access_target read =
        access_target_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.object = manifest ? &manifest->attributes : NULL;
    read.is_side_check = true;
    return decide(request, request->authorizer, read) == ACCESS_ALLOW ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "A condition on an object's ETag, size or date needs s3:GetObject.");
}

bool authorize_some_deletion(struct request *request, struct error *err) {
    struct access_target delete_version = {ACTION_DELETE_VERSION,
                                           .pending = CONTEXT_BIT(CONTEXT_VERSION_ID)};
    return decide(request, request->authorizer, delete_version) == ACCESS_ALLOW ||
           require_allow(decide(request, request->authorizer,
                                (struct access_target){.action = ACTION_DELETE_OBJECT}),
                         err);
}

bool authorize_acl(struct request *request, struct slice acl, const struct attributes *object,
                   struct error *err) {
    const struct object_name *name = &request->name;
    struct access_target target =
        access_target_of(action_on_version(ACTION_PUT_OBJECT_ACL, name->version != NULL), name);
    target.object = object;
    target.new_acl = acl;
    enum access_decision result = decide(request, request->authorizer, target);
    if (object || result != ACCESS_IMPLICIT_DENY)
        return require_allow(result, err);
    if (!access_trusts_writer(&request->authorizer->bucket->record, request->caller.principal.id))
        return error_explain(err, ERR_ACCESS_DENIED, "This ACL needs s3:PutObjectAcl.");
    target.action = ACTION_PUT_OBJECT;
    return require_allow(decide(request, request->authorizer, target), err);
}

/* All refusals have the same message here, because different wordings would reveal whether the key
 * exists. */
static bool require_version(const struct request *request, const struct authorizer *authorizer,
                            struct access_target target, const struct head *version,
                            struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    target.object = manifest ? &manifest->attributes : NULL;
    enum access_decision result = decide(request, authorizer, target);
    if (!manifest && result != ACCESS_EXPLICIT_DENY)
        result = decide(request, authorizer,
                        (struct access_target){ACTION_LIST_BUCKET, .listed_prefix = target.key,
                                               .is_side_check = true});
    return result == ACCESS_ALLOW || error_code(err, ERR_ACCESS_DENIED);
}

bool authorize_version(struct request *request, enum action action, const struct head *version,
                       struct error *err) {
    struct access_target target = access_target_of(action, &request->name);
    target.pending = request->route->begin ? CONTEXT_KEYS_OF_ATTRIBUTES : 0;
    return require_version(request, request->authorizer, target, version, err);
}

bool authorize_upload(struct request *request, enum action action,
                      const struct upload_record *upload, struct error *err) {
    struct access_target target = {action, request->name.key, .upload = upload};
    /* The attributes of a closed upload are gone, so their context keys count as unknown. That is
     * safe, since nothing can be added to the upload. */
    target.pending = upload ? 0 : CONTEXT_KEYS_OF_ATTRIBUTES;
    enum access_decision result = decide(request, request->authorizer, target);
    /* A caller who could have started the upload may learn that it is closed. */
    if (!upload && result == ACCESS_IMPLICIT_DENY) {
        target.action = ACTION_PUT_OBJECT;
        result = decide(request, request->authorizer, target);
    }
    return require_allow(result, err);
}

/* Tags can decide access, so a copy keeps the source's tags only if its caller may both read them
 * there and set them on the new object. */
static bool require_copied_tags(const struct request *request, const struct authorizer *source,
                                struct access_target read, struct error *err) {
    read.action = action_on_version(ACTION_GET_OBJECT_TAGS, read.version != NULL);
    struct access_target write = {ACTION_PUT_OBJECT_TAGS, request->name.key,
                                  .copied_tags = read.object->tags};
    struct access_target put = write;
    put.action = ACTION_PUT_OBJECT;
    return (decide(request, source, read) == ACCESS_ALLOW &&
            decide(request, request->authorizer, write) == ACCESS_ALLOW &&
            decide(request, request->authorizer, put) == ACCESS_ALLOW) ||
           error_explain(
               err, ERR_ACCESS_DENIED,
               "The source's tags may not be copied. Set x-amz-tagging-directive to REPLACE.");
}

static bool require_source(const struct request *request, const struct authorizer *source,
                           const struct object_name *name, const struct head *version,
                           struct error *err) {
    struct access_target read =
        access_target_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.is_side_check = true;
    if (!require_version(request, source, read, version, err))
        return false;
    read.object = &version->manifest.attributes;
    return !head_manifest(version) || !read.object->tags.len || !context_copies_tags(request) ||
           require_copied_tags(request, source, read, err);
}

bool authorize_source(struct request *request, const struct read_view *view,
                      const struct bucket *bucket, const struct object_name *name,
                      const struct head *version, struct error *err) {
    struct authorizer source = {.bucket = bucket};
    bool is_allowed = load_policy_and_grant(&source, request, view->snapshot,
                                            "x-amz-source-expected-bucket-owner", err) &&
                      require_source(request, &source, name, version, err);
    arena_release(&source.arena);
    return is_allowed;
}

bool authorizer_has_grant(const struct request *request) {
    return request->authorizer->grant != GRANT_NONE;
}

bool authorizer_shows_bucket(struct request *request, const struct bucket *bucket, bool *out,
                             struct error *err) {
    enum grant_level grant = GRANT_NONE;
    *out = !needs_grant(request, bucket);
    if (!*out &&
        !user_find_grant(request->view.snapshot, bucket, request->caller.principal.id, &grant, err))
        return false;
    *out = *out || grant != GRANT_NONE;
    return true;
}
