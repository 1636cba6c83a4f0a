#include "s3api/auth/authorize.h"

#include "s3api/auth/request_context.h"
#include "s3api/core/routes.h"
#include "src/iam/access/access.h"
#include "src/iam/users/bucket_policy.h"
#include "src/iam/users/user.h"

enum {
    /* For all of a request's questions together: about half a second. */
    MATCH_STEPS_MAX = 100 * 1000 * 1000
};

struct authorizer {
    struct arena arena;
    uint64_t *steps_left;
    const struct bucket *bucket;
    const struct policy *policy; /* NULL if there is none, and for the root user. */
    enum grant_level grant;
};

/* What one question is about, beside the request. */
struct access_target {
    enum action action;
    struct slice key;
    const struct version_id *version;
    const struct attributes *object;
    const struct upload_record *upload;
    struct slice new_acl;
    struct slice copied_tags;
    struct slice listed_prefix;
    bool is_aside;    /* The request's own headers and parameters are about something else. */
    uint64_t pending; /* As in struct facts. */
};

static bool is_root(const struct request *request) {
    return slice_is(request->caller.user, ROOT_USER);
}

static bool needs_grant(const struct request *request, const struct bucket *bucket) {
    return !is_root(request) && !slice_equal(request->caller.principal.id, bucket->record.owner);
}

static bool load(struct authorizer *authorizer, const struct request *request,
                 struct snapshot *snapshot, const char *owner_header, struct error *err) {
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
    return load(request->authorizer, request, request->view.snapshot, "x-amz-expected-bucket-owner",
                err);
}

void authorizer_free(struct authorizer *authorizer) {
    if (authorizer)
        arena_release(&authorizer->arena);
    g_free(authorizer);
}

static void gather(const struct request *request, const struct authorizer *authorizer,
                   const struct access_target *access_target, struct arena *arena,
                   struct request_context *out) {
    *out = (struct request_context){.pending = access_target->pending};
    context_add_caller(request, authorizer->bucket, arena, out);
    if (access_target->is_aside)
        out->values[CONTEXT_PREFIX] = access_target->listed_prefix;
    else
        context_add_operation(request, access_target->upload, arena, out);
    if (access_target->copied_tags.len)
        context_add_tags(access_target->copied_tags, out);
    if (access_target->object)
        out->values[CONTEXT_EXISTING_TAG] = access_target->object->tags;
    if (access_target->version)
        out->values[CONTEXT_VERSION_ID] =
            arena_copy(arena, slice_of(version_id_text(*access_target->version).text));
}

static enum access_decision ask(const struct request *request, const struct authorizer *authorizer,
                                struct access_target access_target) {
    AUTO_ARENA arena = {0};
    struct request_context request_context;
    if (authorizer->policy)
        gather(request, authorizer, &access_target, &arena, &request_context);
    struct access_request access_request = {
        .action = access_target.action,
        .user = request->caller.principal.id,
        .traits = request->caller.principal.traits,
        .bucket = &authorizer->bucket->record,
        .policy = authorizer->policy,
        .grant = authorizer->grant,
        .key = access_target.key,
        .object = access_target.object,
        .initiator = access_target.upload ? access_target.upload->initiator : NO_SLICE,
        .new_acl = access_target.new_acl,
        .request_context = authorizer->policy ? &request_context : NULL,
        .steps_left = authorizer->steps_left,
    };
    enum access_decision access_decision = access_decide(&access_request);
    /* A Deny of a copy source also covers its versions. */
    bool may_be_denied = access_decision == ACCESS_ALLOW && authorizer->policy &&
                         context_drop_source_version(&request_context);
    return may_be_denied && access_decide(&access_request) == ACCESS_EXPLICIT_DENY
               ? ACCESS_EXPLICIT_DENY
               : access_decision;
}

static bool require(enum access_decision access_decision, struct error *err) {
    if (access_decision == ACCESS_TOO_COSTLY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Matching the bucket's policy to this request takes over %d steps.",
                             MATCH_STEPS_MAX);
    if (access_decision == ACCESS_EXPLICIT_DENY)
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied by the bucket's policy.");
    return access_decision == ACCESS_ALLOW || error_code(err, ERR_ACCESS_DENIED);
}

static struct access_target access_target_of(enum action action, const struct object_name *name) {
    return (struct access_target){action, name->key, .version = name->version};
}

bool authorize_service(struct request *request, enum action action, struct error *err) {
    const struct principal *principal = &request->caller.principal;
    enum access_decision access_decision =
        access_decide(&(struct access_request){action, principal->id, .traits = principal->traits});
    if (access_decision != ACCESS_ALLOW && action == ACTION_CREATE_BUCKET && principal->id.ptr)
        return error_explain(err, ERR_ACCESS_DENIED, "This user may not create buckets.");
    return require(access_decision, err);
}

bool authorize(struct request *request, enum action action, struct slice key,
               const struct attributes *object, struct error *err) {
    /* An absent key would ask about any. */
    struct access_target access_target = {action, key.ptr ? key : SLICE(""), request->name.version,
                                          .object = object};
    return require(ask(request, request->authorizer, access_target), err);
}

bool authorize_named(struct request *request, enum action action, const struct object_name *name,
                     struct error *err) {
    return require(ask(request, request->authorizer, access_target_of(action, name)), err);
}

bool authorize_comparison(struct request *request, const struct object_name *name,
                          const struct head *version, struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    struct access_target read =
        access_target_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.object = manifest ? &manifest->attributes : NULL;
    read.is_aside = true;
    return ask(request, request->authorizer, read) == ACCESS_ALLOW ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "A condition on an object's ETag, size or date needs s3:GetObject.");
}

bool authorize_some_deletion(struct request *request, struct error *err) {
    struct access_target of_version = {ACTION_DELETE_VERSION,
                                       .pending = CONTEXT_BIT(CONTEXT_VERSION_ID)};
    return ask(request, request->authorizer, of_version) == ACCESS_ALLOW ||
           require(ask(request, request->authorizer,
                       (struct access_target){.action = ACTION_DELETE_OBJECT}),
                   err);
}

bool authorize_acl(struct request *request, struct slice acl, const struct attributes *object,
                   struct error *err) {
    const struct object_name *name = &request->name;
    struct access_target access_target =
        access_target_of(action_on_version(ACTION_PUT_OBJECT_ACL, name->version != NULL), name);
    access_target.object = object;
    access_target.new_acl = acl;
    enum access_decision access_decision = ask(request, request->authorizer, access_target);
    if (object || access_decision != ACCESS_IMPLICIT_DENY)
        return require(access_decision, err);
    if (!access_trusts_writer(&request->authorizer->bucket->record, request->caller.principal.id))
        return error_explain(err, ERR_ACCESS_DENIED, "This ACL needs s3:PutObjectAcl.");
    access_target.action = ACTION_PUT_OBJECT;
    return require(ask(request, request->authorizer, access_target), err);
}

/* Refusals all read alike here: their wording would tell whether the key exists. */
static bool require_version(const struct request *request, const struct authorizer *authorizer,
                            struct access_target access_target, const struct head *version,
                            struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    access_target.object = manifest ? &manifest->attributes : NULL;
    enum access_decision access_decision = ask(request, authorizer, access_target);
    if (!manifest && access_decision != ACCESS_EXPLICIT_DENY)
        access_decision =
            ask(request, authorizer,
                (struct access_target){ACTION_LIST_BUCKET, .listed_prefix = access_target.key,
                                       .is_aside = true});
    return access_decision == ACCESS_ALLOW || error_code(err, ERR_ACCESS_DENIED);
}

bool authorize_version(struct request *request, enum action action, const struct head *version,
                       struct error *err) {
    struct access_target access_target = access_target_of(action, &request->name);
    access_target.pending = request->route->begin ? CONTEXT_KEYS_OF_ATTRIBUTES : 0;
    return require_version(request, request->authorizer, access_target, version, err);
}

bool authorize_upload(struct request *request, enum action action,
                      const struct upload_record *upload, struct error *err) {
    struct access_target access_target = {action, request->name.key, .upload = upload};
    /* What a closed upload was created with is gone, and nothing can be added to it. */
    access_target.pending = upload ? 0 : CONTEXT_KEYS_OF_ATTRIBUTES;
    enum access_decision access_decision = ask(request, request->authorizer, access_target);
    /* Whoever could have started it may learn that it is closed. */
    if (!upload && access_decision == ACCESS_IMPLICIT_DENY) {
        access_target.action = ACTION_PUT_OBJECT;
        access_decision = ask(request, request->authorizer, access_target);
    }
    return require(access_decision, err);
}

/* Tags can decide access, so a copy neither reads nor sets them more freely than its caller. */
static bool require_copied_tags(const struct request *request, const struct authorizer *source,
                                struct access_target read, struct error *err) {
    read.action = action_on_version(ACTION_GET_OBJECT_TAGS, read.version != NULL);
    struct access_target write = {ACTION_PUT_OBJECT_TAGS, request->name.key,
                                  .copied_tags = read.object->tags};
    struct access_target put = write;
    put.action = ACTION_PUT_OBJECT;
    return (ask(request, source, read) == ACCESS_ALLOW &&
            ask(request, request->authorizer, write) == ACCESS_ALLOW &&
            ask(request, request->authorizer, put) == ACCESS_ALLOW) ||
           error_explain(
               err, ERR_ACCESS_DENIED,
               "The source's tags may not be copied. Set x-amz-tagging-directive to REPLACE.");
}

static bool require_source(const struct request *request, const struct authorizer *source,
                           const struct object_name *name, const struct head *version,
                           struct error *err) {
    struct access_target read =
        access_target_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.is_aside = true;
    if (!require_version(request, source, read, version, err))
        return false;
    read.object = &version->manifest.attributes;
    return !head_manifest(version) || !read.object->tags.len || !context_copies_tags(request) ||
           require_copied_tags(request, source, read, err);
}

bool authorize_source(struct request *request, const struct view *view, const struct bucket *bucket,
                      const struct object_name *name, const struct head *version,
                      struct error *err) {
    struct authorizer source = {.bucket = bucket};
    bool is_allowed =
        load(&source, request, view->snapshot, "x-amz-source-expected-bucket-owner", err) &&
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
