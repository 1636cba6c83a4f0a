#include "s3api/auth/authorize.h"

#include "s3api/auth/minio_context.h"
#include "s3api/auth/request_context.h"
#include "s3api/core/handlers.h"
#include "s3api/core/routes.h"
#include "src/iam/access/access.h"
#include "src/iam/sessions/principal.h"
#include "src/iam/users/bucket_policy.h"
#include "src/iam/users/user.h"

enum {
    /* ListBuckets weighs the policy of every bucket, so no one of them may take long. */
    LISTING_STEPS_MAX = 100 * 1000
};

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

static bool is_root(const struct request *request) {
    return slice_is(request->caller.user, ROOT_USER);
}

static bool needs_grant(const struct request *request, const struct bucket *bucket) {
    return !is_root(request) && !slice_equal(request->caller.principal.id, bucket->record.owner);
}

static bool has_policies(const struct request *request) {
    return identity_has_policies(&request->caller.principal.identity);
}

static bool load_grants(struct authorizer *authorizer, const struct request *request,
                        struct snapshot *snapshot, struct error *err) {
    const struct principal *principal = &request->caller.principal;
    const struct account_holder *holder = principal->identity.holder;
    const struct bucket *bucket = authorizer->bucket;
    bool can_have_grant = principal->id.ptr && !principal_is_role(principal);
    return (!can_have_grant || !needs_grant(request, bucket) ||
            user_find_grant(snapshot, bucket, principal->id, &authorizer->grant, err)) &&
           (!holder || slice_equal(holder->id, bucket->record.owner) ||
            user_find_grant(snapshot, bucket, holder->id, &authorizer->holder_grant, err));
}

static void begin_checks(struct authorizer *authorizer) {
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

static bool load_policy_and_grant(struct authorizer *authorizer, const struct request *request,
                                  struct snapshot *snapshot, const char *owner_header,
                                  struct error *err) {
    const struct bucket *bucket = authorizer->bucket;
    struct slice expected_owner = request_header(request, owner_header);
    if (expected_owner.ptr && !is_expected_owner(request, bucket, expected_owner))
        return error_code(err, ERR_ACCESS_DENIED);
    if (is_root(request))
        return true;
    begin_checks(authorizer);
    return bucket_read_policy(snapshot, bucket, &authorizer->arena, &authorizer->policy, err) &&
           load_grants(authorizer, request, snapshot, err);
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

static enum access_decision decide(const struct request *request,
                                   const struct authorizer *authorizer,
                                   struct access_target target) {
    AUTO_ARENA arena = {0};
    struct request_context context;
    bool needs_context = authorizer->policy || has_policies(request);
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

static bool require_allow(const struct authorizer *authorizer, enum access_decision result,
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

static struct access_target access_target_of(enum action action, const struct object_name *name) {
    return (struct access_target){action, name->key, .version = name->version};
}

/* Unless the result is ACCESS_ALLOW, `err` is the refusal. */
static enum access_decision decide_service(const struct request *request,
                                           struct access_target target, struct error *err) {
    struct bucket unborn = {.name = request->name.bucket, .record.location = target.location};
    struct authorizer authorizer = {.bucket = &unborn, .is_without_bucket = true};
    begin_checks(&authorizer);
    enum access_decision result = decide(request, &authorizer, target);
    require_allow(&authorizer, result, err);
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

bool authorize(struct request *request, enum action action, struct slice key,
               const struct attributes *object, struct error *err) {
    /* An absent key would mean "any key", so it is replaced by an empty one. */
    struct access_target target = {action, key.ptr ? key : SLICE(""), request->name.version,
                                   .object = object};
    return require_allow(request->authorizer, decide(request, request->authorizer, target), err);
}

bool authorize_named(struct request *request, enum action action, const struct object_name *name,
                     struct error *err) {
    return require_allow(request->authorizer,
                         decide(request, request->authorizer, access_target_of(action, name)), err);
}

bool authorize_comparison(struct request *request, const struct object_name *name,
                          const struct head *version, struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    struct access_target read =
        access_target_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.object = manifest ? &manifest->attributes : NULL;
    read.is_side_check = true;
    read.is_unknown_to_minio = true;
    return decide(request, request->authorizer, read) == ACCESS_ALLOW ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "A condition on an object's ETag, size or date needs s3:GetObject.");
}

bool authorize_some_deletion(struct request *request, struct error *err) {
    struct access_target delete_version = {ACTION_DELETE_VERSION,
                                           .pending = CONTEXT_BIT(CONTEXT_VERSION_ID)};
    return decide(request, request->authorizer, delete_version) == ACCESS_ALLOW ||
           require_allow(request->authorizer,
                         decide(request, request->authorizer,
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
        return require_allow(request->authorizer, result, err);
    /* A policy that gives or narrows rights must name this one, whatever the bucket lets its
     * writers do. */
    const struct principal *principal = &request->caller.principal;
    if (identity_is_narrowed(&principal->identity) || principal->traits.is_confined ||
        principal->traits.is_member ||
        !access_trusts_writer(&request->authorizer->bucket->record, principal->id))
        return error_explain(err, ERR_ACCESS_DENIED, "This ACL needs s3:PutObjectAcl.");
    target.action = ACTION_PUT_OBJECT;
    return require_allow(request->authorizer, decide(request, request->authorizer, target), err);
}

/* A refusal must not reveal whether the key exists. So it names what would refuse the action on an
 * object without tags, an ACL or an owner of its own. */
static bool refuse_version(const struct request *request, const struct authorizer *authorizer,
                           struct access_target target, struct error *err) {
    if (request->caller.user.ptr && authorizer->steps_left) {
        target.object = NULL;
        *authorizer->steps_left = MATCH_STEPS_MAX;
        if (!require_allow(authorizer, decide(request, authorizer, target), err))
            return false;
    }
    return error_code(err, ERR_ACCESS_DENIED);
}

static bool require_version(const struct request *request, const struct authorizer *authorizer,
                            struct access_target target, const struct head *version,
                            struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    target.object = manifest ? &manifest->attributes : NULL;
    enum access_decision result = decide(request, authorizer, target);
    /* As at MinIO, a confined user learns that a key is missing by the right to read it. */
    if (!manifest && result != ACCESS_EXPLICIT_DENY &&
        !request->caller.principal.traits.is_confined)
        result = decide(request, authorizer,
                        (struct access_target){ACTION_LIST_BUCKET, .listed_prefix = target.key,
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
    enum access_decision result = decide(request, authorizer, target);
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
    enum access_decision result = decide(request, request->authorizer, target);
    /* A caller who could have started the upload may learn that it is closed. */
    if (!upload && result == ACCESS_IMPLICIT_DENY) {
        target.action = ACTION_PUT_OBJECT;
        result = decide(request, request->authorizer, target);
    }
    return require_allow(request->authorizer, result, err);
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

/* What is open to all does not count, or every public bucket would be shown. */
static bool may_list(const struct request *request, const struct authorizer *authorizer) {
    struct access_target list = {
        ACTION_LIST_BUCKET,    .listed_prefix = SLICE(""),  .listed_delimiter = SLICE("/"),
        .is_side_check = true, .is_unknown_to_minio = true, .ignores_public = true};
    struct access_target locate = list;
    locate.action = ACTION_GET_LOCATION;
    /* MinIO also shows a bucket to those who may ask for its location. */
    return decide(request, authorizer, list) == ACCESS_ALLOW ||
           (request->caller.principal.traits.is_confined &&
            decide(request, authorizer, locate) == ACCESS_ALLOW);
}

/* Whether the bucket is the caller's or its account's, or is granted to either. */
static bool is_given(const struct request *request, const struct authorizer *authorizer) {
    const struct account_holder *holder = request->caller.principal.identity.holder;
    return !needs_grant(request, authorizer->bucket) || authorizer->grant != GRANT_NONE ||
           authorizer->holder_grant != GRANT_NONE ||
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
    begin_checks(authorizer);
    *authorizer->steps_left = LISTING_STEPS_MAX;
    /* One bucket whose policy is damaged must not end the listing. */
    return bucket_read_policy(request->view.snapshot, authorizer->bucket, &authorizer->arena,
                              &authorizer->policy, &ignored) &&
           may_list(request, authorizer);
}

bool authorizer_shows_bucket(struct request *request, const struct bucket *bucket, bool *out,
                             struct error *err) {
    struct authorizer authorizer = {.bucket = bucket};
    bool is_loaded = load_grants(&authorizer, request, request->view.snapshot, err);
    *out = is_loaded && is_shown(request, &authorizer);
    arena_release(&authorizer.arena);
    return is_loaded;
}
