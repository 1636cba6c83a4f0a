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

struct guard {
    struct arena arena;
    uint64_t *steps_left;
    const struct bucket *bucket;
    const struct policy *policy; /* NULL if there is none, and for the root user. */
    enum grant_level grant;
};

/* What one question is about, beside the request. */
struct matter {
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

static bool load(struct guard *guard, const struct request *request, struct snapshot *snapshot,
                 const char *owner_header, struct error *err) {
    const struct bucket *bucket = guard->bucket;
    struct slice user = request->caller.principal.id;
    struct slice expected_owner = request_header(request, owner_header);
    if (expected_owner.ptr && !slice_equal(expected_owner, user_id_name(bucket->record.owner)))
        return error_code(err, ERR_ACCESS_DENIED);
    if (is_root(request))
        return true;
    guard->steps_left = arena_new(&guard->arena, uint64_t, 1);
    *guard->steps_left = MATCH_STEPS_MAX;
    return bucket_read_policy(snapshot, bucket, &guard->arena, &guard->policy, err) &&
           (!user.ptr || !needs_grant(request, bucket) ||
            user_find_grant(snapshot, bucket, user, &guard->grant, err));
}

bool guard_open(struct request *request, struct error *err) {
    guard_free(request->guard);
    request->guard = g_new0(struct guard, 1);
    request->guard->bucket = &request->bucket;
    if (!request->bucket.name.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    return load(request->guard, request, request->view.snapshot, "x-amz-expected-bucket-owner",
                err);
}

void guard_free(struct guard *guard) {
    if (guard)
        arena_release(&guard->arena);
    g_free(guard);
}

static void gather(const struct request *request, const struct guard *guard,
                   const struct matter *matter, struct arena *arena, struct facts *out) {
    *out = (struct facts){.pending = matter->pending};
    facts_of_caller(request, guard->bucket, arena, out);
    if (matter->is_aside)
        out->values[FACT_PREFIX] = matter->listed_prefix;
    else
        facts_of_operation(request, matter->upload, arena, out);
    if (matter->copied_tags.len)
        facts_of_tags(matter->copied_tags, out);
    if (matter->object)
        out->values[FACT_EXISTING_TAG] = matter->object->tags;
    if (matter->version)
        out->values[FACT_VERSION_ID] =
            arena_copy(arena, slice_of(version_id_text(*matter->version).text));
}

static enum ruling ask(const struct request *request, const struct guard *guard,
                       struct matter matter) {
    AUTO_ARENA arena = {0};
    struct facts facts;
    if (guard->policy)
        gather(request, guard, &matter, &arena, &facts);
    struct question question = {
        .action = matter.action,
        .user = request->caller.principal.id,
        .traits = request->caller.principal.traits,
        .bucket = &guard->bucket->record,
        .policy = guard->policy,
        .grant = guard->grant,
        .key = matter.key,
        .object = matter.object,
        .initiator = matter.upload ? matter.upload->initiator : NO_SLICE,
        .new_acl = matter.new_acl,
        .facts = guard->policy ? &facts : NULL,
        .steps_left = guard->steps_left,
    };
    enum ruling ruling = access_decide(&question);
    /* A Deny of a copy source also covers its versions. */
    bool may_be_denied =
        ruling == RULING_ALLOWED && guard->policy && facts_drop_source_version(&facts);
    return may_be_denied && access_decide(&question) == RULING_DENIED ? RULING_DENIED : ruling;
}

static bool require(enum ruling ruling, struct error *err) {
    if (ruling == RULING_TOO_COSTLY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Matching the bucket's policy to this request takes over %d steps.",
                             MATCH_STEPS_MAX);
    if (ruling == RULING_DENIED)
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied by the bucket's policy.");
    return ruling == RULING_ALLOWED || error_code(err, ERR_ACCESS_DENIED);
}

static struct matter matter_of(enum action action, const struct object_name *name) {
    return (struct matter){action, name->key, .version = name->version};
}

bool guard_require_service(struct request *request, enum action action, struct error *err) {
    const struct principal *principal = &request->caller.principal;
    enum ruling ruling =
        access_decide(&(struct question){action, principal->id, .traits = principal->traits});
    if (ruling != RULING_ALLOWED && action == ACTION_CREATE_BUCKET && principal->id.ptr)
        return error_explain(err, ERR_ACCESS_DENIED, "This user may not create buckets.");
    return require(ruling, err);
}

bool guard_require(struct request *request, enum action action, struct slice key,
                   const struct attributes *object, struct error *err) {
    /* An absent key would ask about any. */
    struct matter matter = {action, key.ptr ? key : SLICE(""), request->name.version,
                            .object = object};
    return require(ask(request, request->guard, matter), err);
}

bool guard_require_named(struct request *request, enum action action,
                         const struct object_name *name, struct error *err) {
    return require(ask(request, request->guard, matter_of(action, name)), err);
}

bool guard_require_comparison(struct request *request, const struct object_name *name,
                              const struct head *version, struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    struct matter read =
        matter_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.object = manifest ? &manifest->attributes : NULL;
    read.is_aside = true;
    return ask(request, request->guard, read) == RULING_ALLOWED ||
           error_explain(err, ERR_ACCESS_DENIED,
                         "A condition on an object's ETag, size or date needs s3:GetObject.");
}

bool guard_require_some_deletion(struct request *request, struct error *err) {
    struct matter of_version = {ACTION_DELETE_VERSION, .pending = FACT_BIT(FACT_VERSION_ID)};
    return ask(request, request->guard, of_version) == RULING_ALLOWED ||
           require(ask(request, request->guard, (struct matter){.action = ACTION_DELETE_OBJECT}),
                   err);
}

bool guard_require_acl(struct request *request, struct slice acl, const struct attributes *object,
                       struct error *err) {
    const struct object_name *name = &request->name;
    struct matter matter =
        matter_of(action_on_version(ACTION_PUT_OBJECT_ACL, name->version != NULL), name);
    matter.object = object;
    matter.new_acl = acl;
    enum ruling ruling = ask(request, request->guard, matter);
    if (object || ruling != RULING_UNSAID)
        return require(ruling, err);
    if (!access_trusts_writer(&request->guard->bucket->record, request->caller.principal.id))
        return error_explain(err, ERR_ACCESS_DENIED, "This ACL needs s3:PutObjectAcl.");
    matter.action = ACTION_PUT_OBJECT;
    return require(ask(request, request->guard, matter), err);
}

/* Refusals all read alike here: their wording would tell whether the key exists. */
static bool require_version(const struct request *request, const struct guard *guard,
                            struct matter matter, const struct head *version, struct error *err) {
    const struct manifest *manifest = head_manifest(version);
    matter.object = manifest ? &manifest->attributes : NULL;
    enum ruling ruling = ask(request, guard, matter);
    if (!manifest && ruling != RULING_DENIED)
        ruling =
            ask(request, guard,
                (struct matter){ACTION_LIST_BUCKET, .listed_prefix = matter.key, .is_aside = true});
    return ruling == RULING_ALLOWED || error_code(err, ERR_ACCESS_DENIED);
}

bool guard_require_version(struct request *request, enum action action, const struct head *version,
                           struct error *err) {
    struct matter matter = matter_of(action, &request->name);
    matter.pending = request->route->begin ? FACTS_OF_ATTRIBUTES : 0;
    return require_version(request, request->guard, matter, version, err);
}

bool guard_require_upload(struct request *request, enum action action,
                          const struct upload_record *upload, struct error *err) {
    struct matter matter = {action, request->name.key, .upload = upload};
    /* What a closed upload was created with is gone, and nothing can be added to it. */
    matter.pending = upload ? 0 : FACTS_OF_ATTRIBUTES;
    enum ruling ruling = ask(request, request->guard, matter);
    /* Whoever could have started it may learn that it is closed. */
    if (!upload && ruling == RULING_UNSAID) {
        matter.action = ACTION_PUT_OBJECT;
        ruling = ask(request, request->guard, matter);
    }
    return require(ruling, err);
}

/* Tags can decide access, so a copy neither reads nor sets them more freely than its caller. */
static bool require_copied_tags(const struct request *request, const struct guard *source,
                                struct matter read, struct error *err) {
    read.action = action_on_version(ACTION_GET_OBJECT_TAGS, read.version != NULL);
    struct matter write = {ACTION_PUT_OBJECT_TAGS, request->name.key,
                           .copied_tags = read.object->tags};
    struct matter put = write;
    put.action = ACTION_PUT_OBJECT;
    return (ask(request, source, read) == RULING_ALLOWED &&
            ask(request, request->guard, write) == RULING_ALLOWED &&
            ask(request, request->guard, put) == RULING_ALLOWED) ||
           error_explain(
               err, ERR_ACCESS_DENIED,
               "The source's tags may not be copied. Set x-amz-tagging-directive to REPLACE.");
}

static bool require_source(const struct request *request, const struct guard *source,
                           const struct object_name *name, const struct head *version,
                           struct error *err) {
    struct matter read =
        matter_of(action_on_version(ACTION_GET_OBJECT, name->version != NULL), name);
    read.is_aside = true;
    if (!require_version(request, source, read, version, err))
        return false;
    read.object = &version->manifest.attributes;
    return !head_manifest(version) || !read.object->tags.len || !facts_copies_tags(request) ||
           require_copied_tags(request, source, read, err);
}

bool guard_require_source(struct request *request, const struct view *view,
                          const struct bucket *bucket, const struct object_name *name,
                          const struct head *version, struct error *err) {
    struct guard source = {.bucket = bucket};
    bool is_allowed =
        load(&source, request, view->snapshot, "x-amz-source-expected-bucket-owner", err) &&
        require_source(request, &source, name, version, err);
    arena_release(&source.arena);
    return is_allowed;
}

bool guard_has_grant(const struct request *request) {
    return request->guard->grant != GRANT_NONE;
}

bool guard_shows_bucket(struct request *request, const struct bucket *bucket, bool *out,
                        struct error *err) {
    enum grant_level grant = GRANT_NONE;
    *out = !needs_grant(request, bucket);
    if (!*out &&
        !user_find_grant(request->view.snapshot, bucket, request->caller.principal.id, &grant, err))
        return false;
    *out = *out || grant != GRANT_NONE;
    return true;
}
