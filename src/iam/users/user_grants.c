#include "src/iam/users/user_grants.h"

#include "src/iam/users/user_rows.h"
#include "src/object/bucket_settings.h"

bool user_list_grants(struct snapshot *snapshot, const struct bucket *bucket, grant_visitor *visit,
                      void *context, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_GRANT, bucket->scope);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        enum grant_level level;
        if (!grant_decode(row.value, &level, err))
            return false;
        struct slice id = scope_parse(&arena, key_scope(FAMILY_GRANT, key)).object;
        visit(user_id_name(id), level, context);
    }
    return scan_status(scan, err);
}

struct other_grants {
    struct slice user;
    size_t count;
};

static void count_other(struct slice user, enum grant_level level G_GNUC_UNUSED, void *context) {
    struct other_grants *others = context;
    others->count += !slice_equal(user, others->user);
}

static bool require_room(struct snapshot *snapshot, const struct bucket *bucket, struct slice user,
                         struct error *err) {
    struct other_grants others = {.user = user};
    if (!user_list_grants(snapshot, bucket, count_other, &others, err))
        return false;
    return others.count < BUCKET_GRANTS_MAX ||
           error_explain(err, ERR_TOO_MANY_USERS,
                         "A bucket has at most %d grants. A bucket policy can name more users.",
                         BUCKET_GRANTS_MAX);
}

static bool require_grantee(struct decision *decision, const struct bucket *bucket,
                            struct slice grantee, struct user *out, struct error *err) {
    struct key_record key;
    if (!user_read_key(decision, grantee, &key, err))
        return false;
    struct slice name = key.user.ptr ? key.user : grantee;
    if (slice_is(name, ROOT_USER) || slice_equal(name, user_id_name(bucket->record.owner)))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A grant cannot change what root or the bucket's owner may do.");
    if (user_require(decision, name, out, err))
        return true;
    return err->code == ERR_NO_SUCH_USER && error_code(err, ERR_NO_SUCH_USER);
}

struct grant_args {
    struct grant_change change;
    struct arena *arena;
    struct slice *user;
};

static bool edit_grant(struct decision *decision, struct bucket *bucket, void *context,
                       struct error *err) {
    const struct grant_args *args = context;
    struct user user;
    if (!require_grantee(decision, bucket, args->change.grantee, &user, err))
        return false;
    *args->user = arena_copy(args->arena, user.name);
    user_write(decision, &user);
    struct slice key = grant_key(decision->arena, bucket, user_id_of(decision->arena, &user));
    if (args->change.level == GRANT_NONE) {
        txn_delete(decision->txn, key);
        return true;
    }
    txn_set(decision->txn, key, number_encode(decision->arena, args->change.level));
    return require_room(decision->snapshot, bucket, user.name, err);
}

bool user_set_grant(const struct objects *objects, struct grant_change change, struct arena *arena,
                    struct slice *user, struct error *err) {
    struct bucket any_generation = {.name = change.bucket};
    return bucket_edit(objects, &any_generation, edit_grant,
                       &(struct grant_args){change, arena, user}, err);
}
