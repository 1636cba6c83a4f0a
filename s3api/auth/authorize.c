#include "s3api/auth/authorize.h"

#include "s3api/auth/request_context.h"
#include "s3api/core/handlers.h"
#include "s3api/core/routes.h"

static struct access_target access_target_of(enum action action, const struct object_name *name) {
    return (struct access_target){action, name->key, .version = name->version};
}

bool authorize(struct request *request, enum action action, struct slice key,
               const struct attributes *object, struct error *err) {
    /* An absent key would mean "any key", so it is replaced by an empty one. */
    struct access_target target = {action, key.ptr ? key : SLICE(""), request->name.version,
                                   .object = object};
    return authorizer_require_allow(request->authorizer,
                                    authorizer_decide(request, request->authorizer, target), err);
}

bool authorize_named(struct request *request, enum action action, const struct object_name *name,
                     struct error *err) {
    return authorizer_require_allow(
        request->authorizer,
        authorizer_decide(request, request->authorizer, access_target_of(action, name)), err);
}

bool authorize_comparison(struct request *request, const struct object_name *name,
                          const struct head *version, struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    struct access_target read =
        access_target_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.object = manifest ? &manifest->attributes : NULL;
    read.is_side_check = true;
    read.is_unknown_to_minio = true;
    return authorizer_decide(request, request->authorizer, read) == ACCESS_ALLOW ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "A condition on an object's ETag, size or date needs s3:GetObject.");
}

bool authorize_some_deletion(struct request *request, struct error *err) {
    struct access_target delete_version = {ACTION_DELETE_VERSION,
                                           .pending = CONTEXT_BIT(CONTEXT_VERSION_ID)};
    return authorizer_decide(request, request->authorizer, delete_version) == ACCESS_ALLOW ||
           authorizer_require_allow(
               request->authorizer,
               authorizer_decide(request, request->authorizer,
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
    enum access_decision result = authorizer_decide(request, request->authorizer, target);
    if (object || result != ACCESS_IMPLICIT_DENY)
        return authorizer_require_allow(request->authorizer, result, err);
    /* A policy that gives or narrows rights must name this one, whatever the bucket lets its
     * writers do. */
    const struct principal *principal = &request->caller.principal;
    if (identity_is_narrowed(&principal->identity) || principal->traits.is_confined ||
        principal->traits.is_member ||
        !access_trusts_writer(&request->authorizer->bucket->record, principal->id))
        return error_explain(err, ERR_ACCESS_DENIED, "This ACL needs s3:PutObjectAcl.");
    target.action = ACTION_PUT_OBJECT;
    return authorizer_require_allow(request->authorizer,
                                    authorizer_decide(request, request->authorizer, target), err);
}

/* A refusal must not reveal whether the key exists. So it names what would refuse the action on an
 * object without tags, an ACL or an owner of its own. */
static bool refuse_version(const struct request *request, const struct authorizer *authorizer,
                           struct access_target target, struct error *err) {
    if (request->caller.user.ptr && authorizer->steps_left) {
        target.object = NULL;
        *authorizer->steps_left = MATCH_STEPS_MAX;
        if (!authorizer_require_allow(authorizer, authorizer_decide(request, authorizer, target),
                                      err))
            return false;
    }
    return error_code(err, ERR_ACCESS_DENIED);
}

static bool require_version(const struct request *request, const struct authorizer *authorizer,
                            struct access_target target, const struct head *version,
                            struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    target.object = manifest ? &manifest->attributes : NULL;
    enum access_decision result = authorizer_decide(request, authorizer, target);
    /* As at MinIO, a confined user learns that a key is missing by the right to read it. */
    if (!manifest && result != ACCESS_EXPLICIT_DENY &&
        !request->caller.principal.traits.is_confined)
        result = authorizer_decide(request, authorizer,
                                   (struct access_target){ACTION_LIST_BUCKET,
                                                          .listed_prefix = target.key,
                                                          .is_side_check = true});
    return result == ACCESS_ALLOW || refuse_version(request, authorizer, target, err);
}

/* The right to read is enough for a user that is not confined, unless its own policies or its key's
 * deny this action. */
static bool require_attributes(const struct request *request, struct access_target target,
                               const struct head *version, struct error *err) {
    const struct authorizer *authorizer = request->authorizer;
    target.action = action_on_version(ACTION_GET_ATTRIBUTES, target.version != NULL);
    if (request->caller.principal.traits.is_confined)
        return require_version(request, authorizer, target, version, err);
    const struct manifest *manifest = head_manifest(version);
    target.object = manifest ? &manifest->attributes : NULL;
    enum access_decision result = authorizer_decide(request, authorizer, target);
    return result == ACCESS_ALLOW || result == ACCESS_IMPLICIT_DENY ||
           authorizer->denial->by == POLICY_OF_BUCKET || error_code(err, ERR_ACCESS_DENIED);
}

bool authorize_version(struct request *request, enum action action, const struct head *version,
                       struct error *err) {
    struct access_target target = access_target_of(action, &request->name);
    target.pending = request->route->begin ? CONTEXT_KEYS_OF_ATTRIBUTES : 0;
    if (!require_version(request, request->authorizer, target, version, err))
        return false;
    return request->route->handle != handle_get_object_attributes ||
           require_attributes(request, target, version, err);
}

bool authorize_upload(struct request *request, enum action action,
                      const struct upload_record *upload, struct error *err) {
    struct access_target target = {action, request->name.key, .upload = upload};
    /* The attributes of a closed upload are gone, so their context keys count as unknown. That is
     * safe, since nothing can be added to the upload. */
    target.pending = upload ? 0 : CONTEXT_KEYS_OF_ATTRIBUTES;
    enum access_decision result = authorizer_decide(request, request->authorizer, target);
    /* A caller who could have started the upload may learn that it is closed. */
    if (!upload && result == ACCESS_IMPLICIT_DENY) {
        target.action = ACTION_PUT_OBJECT;
        result = authorizer_decide(request, request->authorizer, target);
    }
    return authorizer_require_allow(request->authorizer, result, err);
}

/* Tags can decide access, so a copy keeps the source's tags only if its caller may both read them
 * there and set them on the new object. */
static bool require_copied_tags(const struct request *request, const struct authorizer *source,
                                struct access_target read, struct error *err) {
    read.action = action_on_version(ACTION_GET_OBJECT_TAGS, read.version != NULL);
    read.is_unknown_to_minio = true;
    struct access_target write = {ACTION_PUT_OBJECT_TAGS, request->name.key,
                                  .copied_tags = read.object->tags};
    struct access_target put = write;
    put.action = ACTION_PUT_OBJECT;
    return (authorizer_decide(request, source, read) == ACCESS_ALLOW &&
            authorizer_decide(request, request->authorizer, write) == ACCESS_ALLOW &&
            authorizer_decide(request, request->authorizer, put) == ACCESS_ALLOW) ||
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
    bool is_allowed = authorizer_load(&source, request, view->snapshot,
                                      "x-amz-source-expected-bucket-owner", err) &&
                      require_source(request, &source, name, version, err);
    arena_release(&source.arena);
    return is_allowed;
}
