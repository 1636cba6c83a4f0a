/* buckets.c serves the commands on buckets and their grants. */
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/iam/users/public_bucket.h"
#include "src/iam/users/user.h"
#include "src/iam/users/user_grants.h"
#include "src/object/bucket.h"

static const char *const level_names[] = {
    [GRANT_NONE] = "none",
    [GRANT_READ_ONLY] = "read-only",
    [GRANT_READ_WRITE] = "read-write",
};

static void add_grant(struct slice user, enum grant_level level, void *grants) {
    json_object_setn_new(grants, user.ptr, user.len, json_string(level_names[level]));
}

static bool describe_bucket(struct snapshot *snapshot, const struct bucket *bucket, json_t *out,
                            struct error *err) {
    struct counters usage;
    json_auto_t *grants = json_object();
    if (!bucket_read_usage(snapshot, bucket, &usage, err) ||
        !user_list_grants(snapshot, bucket, add_grant, grants, err))
        return false;
    json_object_set_new(out, "name", json_text(bucket->name));
    json_object_set_new(out, "owner", json_text(user_id_name(bucket->record.owner)));
    set_number(out, "objects", usage.fields[USAGE_OBJECTS]);
    set_number(out, "old_versions", usage.fields[USAGE_VERSIONS]);
    set_number(out, "logical_bytes", usage.fields[USAGE_BYTES]);
    set_number(out, "upload_bytes", usage.fields[USAGE_PART_BYTES]);
    json_object_set_new(out, "public", json_boolean(bucket_is_open(snapshot, bucket)));
    json_object_set(out, "grants", grants);
    json_int_t quota = (json_int_t)bucket->record.quota_bytes;
    json_object_set_new(out, "quota_bytes", quota ? json_integer(quota) : json_null());
    return true;
}

struct listing {
    struct snapshot *snapshot;
    json_t *rows;
    struct error *err;
    bool is_whole;
};

static bool add_bucket(const struct bucket *bucket, void *context) {
    struct listing *listing = context;
    json_t *row = json_object();
    json_array_append_new(listing->rows, row);
    listing->is_whole = describe_bucket(listing->snapshot, bucket, row, listing->err);
    return listing->is_whole;
}

static bool add_named(struct listing *listing, struct slice name) {
    AUTO_ARENA arena = {0};
    struct bucket bucket;
    return bucket_find(listing->snapshot, name, &arena, &bucket, listing->err) &&
           add_bucket(&bucket, listing);
}

bool admin_list_buckets(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err))
        return false;
    json_auto_t *rows = json_array();
    struct listing listing = {snapshot, rows, err, .is_whole = true};
    struct slice name = http_query(&call->exchange->request, "bucket");
    bool is_listed =
        name.ptr ? add_named(&listing, name) : bucket_list(snapshot, add_bucket, &listing, err);
    return is_listed && listing.is_whole && call_reply(call, json_pack("{sO}", "buckets", rows));
}

static bool find_owner(const struct objects *objects, const char *name, struct arena *arena,
                       struct slice *id, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    return cluster_read(objects->cluster, &snapshot, err) &&
           user_find_id(snapshot, slice_of(name), arena, id, err) &&
           (id->ptr || error_code(err, ERR_BAD_ACCESS_KEY));
}

/* Succeeds if the owner has the bucket already, so that a script can repeat the command. */
static bool ensure_bucket(const struct objects *objects, const char *name, const char *owner,
                          struct error *err) {
    AUTO_ARENA arena = {0};
    struct bucket_record record = {0};
    bool is_created = find_owner(objects, owner, &arena, &record.owner, err) &&
                      bucket_create(objects, slice_of(name), record, NO_SLICE, err);
    if (is_created || err->code == ERR_BUCKET_EXISTS)
        return true;
    return err->code == ERR_BAD_ACCESS_KEY &&
           error_explain(err, ERR_NO_SUCH_USER, "No user has the owner's name.");
}

bool admin_create_bucket(const struct admin_call *call, struct error *err) {
    const char *name;
    const char *owner = ROOT_USER;
    if (!call_unpack(call, err, "{ss s?s}", "bucket", &name, "owner", &owner))
        return false;
    bool is_done = ensure_bucket(call->node->objects, name, owner, err);
    return call_log(call, is_done, err, "create the bucket '%s' for '%s'", name, owner) &&
           call_reply(call, json_pack("{ss ss}", "name", name, "owner", owner));
}

/* Sets *is_bounded if the query has the parameter. Otherwise *out allows any amount. */
static bool read_bound(const struct admin_call *call, const char *name, uint64_t *out,
                       bool *is_bounded, struct error *err) {
    struct slice text = http_query(&call->exchange->request, name);
    *out = UINT64_MAX;
    *is_bounded |= text.ptr != NULL;
    return !text.ptr || slice_to_number(text, 10, out) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "%s is a whole number.", name);
}

bool admin_delete_bucket(const struct admin_call *call, struct error *err) {
    bool force;
    bool is_bounded = false;
    struct usage most = {0};
    if (!call_read_force(call, &force, err) ||
        !read_bound(call, "max_objects", &most.objects, &is_bounded, err) ||
        !read_bound(call, "max_old_versions", &most.versions, &is_bounded, err) ||
        !read_bound(call, "max_bytes", &most.bytes, &is_bounded, err))
        return false;
    const struct objects *objects = call->node->objects;
    bool is_done = force && is_bounded ? bucket_delete_within(objects, call->name, &most, err)
                                       : bucket_delete(objects, call->name, 0, force, err);
    return call_log(call, is_done, err, "delete the bucket '%.*s'%s", SLICE_ARGS(call->name),
                    force ? " by force" : "") &&
           call_reply(call, json_pack("{so}", "deleted", json_text(call->name)));
}

static bool set_grant(const struct admin_call *call, const char *bucket, const char *grantee,
                      enum grant_level level, struct error *err) {
    bool is_root = g_str_equal(grantee, call->service->root.access_key);
    struct grant_change change = {slice_of(bucket), slice_of(is_root ? ROOT_USER : grantee), level};
    /* A grantee that names no user is not logged, since it may be a secret key by mistake. */
    struct slice user = SLICE("?");
    bool is_done =
        user_set_grant(call->node->objects, change, &call->exchange->request.arena, &user, err);
    return call_log(call, is_done, err, "set the grant of '%s' on '%s' to %s", user.ptr, bucket,
                    level_names[level]) &&
           call_reply(call, json_pack("{ss ss ss}", "bucket", bucket, "user", user.ptr, "access",
                                      level_names[level]));
}

bool admin_allow(const struct admin_call *call, struct error *err) {
    const char *bucket;
    const char *grantee;
    const char *access;
    if (!call_unpack(call, err, "{ss ss ss}", "bucket", &bucket, "user", &grantee, "access",
                     &access))
        return false;
    for (enum grant_level level = GRANT_READ_ONLY; level <= GRANT_READ_WRITE; level++)
        if (g_str_equal(access, level_names[level]))
            return set_grant(call, bucket, grantee, level, err);
    return error_explain(err, ERR_INVALID_ARGUMENT, "The access is read-only or read-write.");
}

bool admin_disallow(const struct admin_call *call, struct error *err) {
    const char *bucket;
    const char *grantee;
    return call_unpack(call, err, "{ss ss}", "bucket", &bucket, "user", &grantee) &&
           set_grant(call, bucket, grantee, GRANT_NONE, err);
}
