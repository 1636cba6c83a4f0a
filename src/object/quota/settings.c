#include "src/object/quota/settings.h"

#include "raft/membership/upgrade.h"
#include "src/object/audited.h"
#include "src/object/bucket_settings.h"
#include "src/object/write/tally.h"

#define FEATURE "A quota"

static bool edit_limit(struct decision *decision G_GNUC_UNUSED, struct bucket *bucket,
                       void *limit_bytes, struct error *err G_GNUC_UNUSED) {
    bucket->record.quota_bytes = *(const uint64_t *)limit_bytes;
    return true;
}

bool quota_set_for_bucket(const struct objects *objects, struct slice name, uint64_t limit_bytes,
                          struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct bucket bucket;
    return upgrade_require(objects->cluster, FORMAT_2, FEATURE, err) &&
           cluster_read(objects->cluster, &snapshot, err) &&
           bucket_find(snapshot, name, &arena, &bucket, err) &&
           (!limit_bytes || tally_count_old_uploads(objects, snapshot, &bucket, err)) &&
           bucket_edit(objects, &bucket, edit_limit, &limit_bytes, err);
}

struct user_setting {
    const struct objects *objects;
    struct slice id;
    uint64_t limit_bytes;
    struct arena arena;
    GArray *buckets; /* Of struct task, whose contexts are the user's buckets. */
};

static void user_setting_release(struct user_setting *setting) {
    g_array_unref(setting->buckets);
    arena_release(&setting->arena);
}

/* From here on the user's new buckets are born with a share. */
static bool decide_begin(struct decision *decision, void *context, struct error *err) {
    const struct user_setting *setting = context;
    struct slice key = quota_user_key(decision->arena, QUOTA_LIMIT, setting->id);
    struct row row;
    if (!bucket_confirm_owner(decision, setting->id, err) ||
        !decision_read(decision, key, &row, err))
        return false;
    if (!row.value.ptr)
        txn_set(decision->txn, key, number_encode(decision->arena, 0));
    return true;
}

static bool decide_limit(struct decision *decision, void *context, struct error *err) {
    const struct user_setting *setting = context;
    struct slice key = quota_user_key(decision->arena, QUOTA_LIMIT, setting->id);
    struct row row;
    if (!bucket_confirm_owner(decision, setting->id, err) ||
        !decision_read(decision, key, &row, err))
        return false;
    if (row.value.ptr)
        txn_set(decision->txn, key, number_encode(decision->arena, setting->limit_bytes));
    return true;
}

static bool require_again(struct decision *decision, const struct bucket *listed,
                          struct bucket *out, struct error *err) {
    return bucket_require(decision, listed->name, listed->record.generation, out, err);
}

static void write_record(struct decision *decision, const struct bucket *bucket) {
    txn_set(decision->txn, bucket_record_key(decision->arena, bucket->name),
            bucket_record_encode(decision->arena, &bucket->record));
}

/* Every write checks the record, so each one that commits after this also changes the share. */
static bool decide_open_share(struct decision *decision, void *listed, struct error *err) {
    struct bucket bucket;
    if (!require_again(decision, listed, &bucket, err))
        return false;
    if (bucket.record.has_share)
        return true;
    bucket.record.has_share = true;
    write_record(decision, &bucket);
    return true;
}

/* Writes now change the usage and the share alike, so their difference holds without a check of
 * either. Writing the record keeps a concurrent call from adding it a second time. */
static bool decide_fill_share(struct decision *decision, void *listed, struct error *err) {
    struct bucket bucket;
    struct counters usage;
    int64_t share;
    if (!require_again(decision, listed, &bucket, err) ||
        !bucket_read_usage(decision->snapshot, &bucket, &usage, err) ||
        !quota_read_share(decision->snapshot, &bucket, &share, err))
        return false;
    if (quota_counted_bytes(&usage) == share)
        return true;
    quota_charge_owner(decision, &bucket, quota_counted_bytes(&usage) - share);
    write_record(decision, &bucket);
    return true;
}

static bool keep_if_owned(const struct bucket *bucket, void *context) {
    struct user_setting *setting = context;
    if (!slice_equal(bucket->record.owner, setting->id))
        return true;
    struct bucket *kept = arena_new(&setting->arena, struct bucket, 1);
    *kept = (struct bucket){.name = arena_copy(&setting->arena, bucket->name),
                            .record.generation = bucket->record.generation,
                            .scope = arena_copy(&setting->arena, bucket->scope)};
    struct task task = {.context = kept};
    g_array_append_val(setting->buckets, task);
    return true;
}

/* In these two, a bucket that has been deleted meanwhile is no failure. */
static bool count_old_uploads(const struct user_setting *setting, struct snapshot *snapshot,
                              struct error *err) {
    for (size_t i = 0; i < setting->buckets->len; i++) {
        const struct bucket *bucket = g_array_index(setting->buckets, struct task, i).context;
        if (!tally_count_old_uploads(setting->objects, snapshot, bucket, err) &&
            err->code != ERR_NO_SUCH_BUCKET)
            return false;
    }
    return true;
}

static bool transact_for_each(const struct user_setting *setting, decide_fn *decide,
                              struct error *err) {
    struct task *tasks = (struct task *)setting->buckets->data;
    cluster_transact_each(setting->objects->cluster, decide, tasks, setting->buckets->len);
    for (size_t i = 0; i < setting->buckets->len; i++) {
        if (!tasks[i].succeeded && tasks[i].err.code != ERR_NO_SUCH_BUCKET) {
            *err = tasks[i].err;
            return false;
        }
    }
    return true;
}

static bool count_buckets(struct user_setting *setting, struct error *err) {
    struct cluster *cluster = setting->objects->cluster;
    g_autoptr(snapshot_t) snapshot = NULL;
    return cluster_transact(cluster, decide_begin, setting, err) &&
           cluster_read(cluster, &snapshot, err) &&
           bucket_list(snapshot, keep_if_owned, setting, err) &&
           count_old_uploads(setting, snapshot, err) &&
           transact_for_each(setting, decide_open_share, err) &&
           transact_for_each(setting, decide_fill_share, err);
}

bool quota_set_for_user(const struct objects *objects, struct slice user_id, uint64_t limit_bytes,
                        struct error *err) {
    AUTO(user_setting_release)
    struct user_setting setting = {objects, user_id, limit_bytes,
                                   .buckets = g_array_new(FALSE, FALSE, sizeof(struct task))};
    return upgrade_require(objects->cluster, FORMAT_2, FEATURE, err) &&
           (!limit_bytes || count_buckets(&setting, err)) &&
           audited_transact(objects, decide_limit, &setting, err);
}
