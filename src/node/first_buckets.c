#include "src/node/first_buckets.h"

#include "keys/schema/user_id.h"
#include "src/base/log.h"
#include "src/object/audited.h"
#include "src/object/bucket.h"

enum {
    STATUS_UNAVAILABLE = 503
};

/* Skips blanks around a name, and spare commas. Returns an absent slice after the last name. */
static struct slice next_name(struct slice *rest) {
    while (rest->ptr) {
        struct slice name = slice_trim(slice_split(rest, ','));
        if (name.len)
            return name;
    }
    return NO_SLICE;
}

bool first_buckets_check(const char *names, const char *origin, struct error *err) {
    struct slice rest = slice_of(names);
    for (struct slice name = next_name(&rest); name.ptr; name = next_name(&rest))
        if (!bucket_name_is_valid(name))
            return error_set(err, ERR_INVALID_ARGUMENT, "%s: '%.*s' is not a bucket's name. %s",
                             origin, SLICE_ARGS(name), error_message_of(ERR_INVALID_BUCKET_NAME));
    return true;
}

static bool require_root_owner(const struct bucket *bucket, struct error *err) {
    return slice_is(bucket->record.owner, ROOT_USER) ||
           error_set(err, ERR_ACCESS_DENIED,
                     "it belongs to the user %.*s, not to root; take it out of --buckets",
                     SLICE_ARGS(user_id_name(bucket->record.owner)));
}

bool first_buckets_require_roots(struct cluster *cluster, const char *names, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct slice rest = slice_of(names);
    if (rest.len && !cluster_read(cluster, &snapshot, err))
        return false;
    for (struct slice name = next_name(&rest); name.ptr; name = next_name(&rest)) {
        struct bucket bucket;
        if (bucket_find(snapshot, name, &arena, &bucket, err) && !require_root_owner(&bucket, err))
            return error_wrap(err, "cannot create the bucket '%.*s'", SLICE_ARGS(name));
    }
    return true;
}

/* Looks the bucket up first, since on a full node bucket_create fails even for a bucket that
 * exists. */
static bool ensure_bucket(const struct objects *objects, struct slice name, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct bucket bucket;
    if (!cluster_read(objects->cluster, &snapshot, err))
        return false;
    if (bucket_find(snapshot, name, &arena, &bucket, err))
        return require_root_owner(&bucket, err);
    struct actor actor = {.operation = SLICE("CreateBucket"), .session = SLICE("start-up")};
    if (!bucket_create(audited_as(objects, &actor, &arena), name,
                       (struct bucket_record){.owner = SLICE(ROOT_USER)}, NO_SLICE, err)) {
        if (err->code == ERR_BUCKET_TAKEN)
            return error_set(err, ERR_UNAVAILABLE, "a user has just taken its name");
        return err->code == ERR_BUCKET_EXISTS;
    }
    log_info("created the bucket '%.*s'", SLICE_ARGS(name));
    return true;
}

bool first_buckets_create(const struct objects *objects, const char *names, struct error *err) {
    struct slice rest = slice_of(names);
    for (struct slice name = next_name(&rest); name.ptr; name = next_name(&rest)) {
        if (ensure_bucket(objects, name, err))
            continue;
        error_prefix(err, "cannot create the bucket '%.*s'", SLICE_ARGS(name));
        if (error_status(err) == STATUS_UNAVAILABLE || err->code == ERR_ACCESS_DENIED)
            return false;
        log_error("%s", err->cause);
    }
    return true;
}
