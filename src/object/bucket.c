#include "src/object/bucket.h"

#include "keys/records/reference_record.h"
#include "keys/records/user_record.h"
#include "src/base/date.h"
#include "src/object/audited.h"
#include "src/object/bucket_settings.h"
#include "src/object/quota.h"
#include "src/object/serial.h"

static bool is_lower_alnum(char letter) {
    return g_ascii_islower(letter) || g_ascii_isdigit(letter);
}

bool bucket_name_is_valid(struct slice name) {
    if (name.len < 3 || name.len > 63)
        return false;
    size_t labels = 0;
    size_t numeric_labels = 0;
    for (; name.ptr; labels++) {
        struct slice label = slice_split(&name, '.');
        if (!label.len || !is_lower_alnum(label.ptr[0]) ||
            !is_lower_alnum(label.ptr[label.len - 1]))
            return false;
        for (size_t i = 0; i < label.len; i++)
            if (!is_lower_alnum(label.ptr[i]) && label.ptr[i] != '-')
                return false;
        uint64_t number;
        numeric_labels += label.len <= 3 && slice_to_number(label, 10, &number);
    }
    bool looks_like_address = labels == 4 && numeric_labels == 4;
    return !looks_like_address;
}

struct slice bucket_region(const struct bucket *bucket) {
    return bucket->record.location.len ? bucket->record.location : SLICE("us-east-1");
}

struct slice bucket_record_key(struct arena *arena, struct slice name) {
    return key_of(arena, FAMILY_BUCKET, scope_name(arena, name));
}

static bool decode_bucket(struct slice name, struct row row, struct arena *arena,
                          struct bucket *out, struct error *err) {
    if (!row.value.ptr)
        return error_code(err, ERR_NO_SUCH_BUCKET);
    if (!bucket_record_decode(row.value, &out->record, err))
        return false;
    out->name = name;
    out->versionstamp = row.versionstamp;
    out->scope = scope_bucket(arena, name, out->record.generation);
    return true;
}

bool bucket_find(struct snapshot *snapshot, struct slice name, struct arena *arena,
                 struct bucket *out, struct error *err) {
    struct row row;
    return row_get(snapshot, bucket_record_key(arena, name), arena, &row, err) &&
           decode_bucket(name, row, arena, out, err);
}

bool bucket_require(struct decision *decision, struct slice name, uint64_t generation,
                    struct bucket *out, struct error *err) {
    struct row row;
    if (!decision_read(decision, bucket_record_key(decision->arena, name), &row, err) ||
        !decode_bucket(name, row, decision->arena, out, err))
        return false;
    return !generation || generation == out->record.generation ||
           error_explain(err, ERR_NO_SUCH_BUCKET, "The bucket was deleted during the request.");
}

static bool read_counters(struct decision *decision, struct slice key, struct counters *out,
                          struct error *err) {
    struct row row;
    return decision_read(decision, key, &row, err) && counters_decode(row.value, out, err);
}

bool bucket_confirm_owner(struct decision *decision, struct slice owner, struct error *err) {
    if (slice_is(owner, ROOT_USER))
        return true;
    struct row row;
    struct arena *arena = decision->arena;
    struct slice name = user_id_name(owner);
    struct user_record user;
    if (!decision_read(decision, key_of(arena, FAMILY_USER, scope_name(arena, name)), &row, err))
        return false;
    if (!row.value.ptr)
        return error_code(err, ERR_BAD_ACCESS_KEY);
    return user_record_decode(row.value, &user, err) &&
           (slice_equal(owner, user_id_make(arena, name, user.traits.serial)) ||
            error_code(err, ERR_BAD_ACCESS_KEY));
}

static bool refuse_existing(struct row row, struct slice owner, struct error *err) {
    struct bucket_record record;
    return bucket_record_decode(row.value, &record, err) &&
           error_code(err, slice_equal(record.owner, owner) ? ERR_BUCKET_EXISTS : ERR_BUCKET_TAKEN);
}

bool bucket_add(struct decision *decision, struct bucket *bucket, struct slice tags,
                struct error *err) {
    struct slice key = bucket_record_key(decision->arena, bucket->name);
    struct row existing;
    struct counters all;
    struct slice limit_key = quota_user_key(decision->arena, QUOTA_LIMIT, bucket->record.owner);
    struct row limit;
    if (!bucket_confirm_owner(decision, bucket->record.owner, err) ||
        !decision_read(decision, limit_key, &limit, err) ||
        !decision_read(decision, key, &existing, err) ||
        !read_counters(decision, family_prefix(FAMILY_GENERATION), &all, err))
        return false;
    if (existing.value.ptr)
        return refuse_existing(existing, bucket->record.owner, err);
    if (all.fields[BUCKET_COUNT] >= BUCKETS_MAX)
        return error_code(err, ERR_TOO_MANY_BUCKETS);
    all.fields[BUCKET_COUNT]++;
    bucket->record.has_share = limit.value.ptr != NULL;
    bucket->record.generation = ++all.fields[LAST_GENERATION];
    bucket->scope = scope_bucket(decision->arena, bucket->name, bucket->record.generation);
    if (tags.len)
        bucket_set_document(decision, bucket, DOCUMENT_TAGS, tags);
    txn_set(decision->txn, family_prefix(FAMILY_GENERATION),
            counters_encode(decision->arena, &all));
    txn_set(decision->txn, key, bucket_record_encode(decision->arena, &bucket->record));
    return true;
}

struct creation {
    const struct objects *objects;
    struct bucket bucket;
    struct slice tags;
};

static bool decide_create(struct decision *decision, void *context, struct error *err) {
    struct creation *creation = context;
    return bucket_add(decision, &creation->bucket, creation->tags, err) &&
           audited_append(creation->objects, decision,
                          &(struct actor){.bucket = creation->bucket.name}, err);
}

bool bucket_create(const struct objects *objects, struct slice name, struct bucket_record record,
                   struct slice tags, struct error *err) {
    if (!bucket_name_is_valid(name))
        return error_code(err, ERR_INVALID_BUCKET_NAME);
    record.created_ms = objects_date_ms(objects);
    struct creation creation = {objects, {.name = name, .record = record}, tags};
    return replicas_require_room(objects->replicas, err) &&
           cluster_transact(objects->cluster, decide_create, &creation, err);
}

struct deletion {
    const struct objects *objects;
    struct slice name;
    uint64_t generation;
    bool force;
    const struct usage *most; /* NULL for no bound. */
};

static bool require_unlocked(struct decision *decision, const struct bucket *bucket,
                             uint64_t now_ms, struct error *err) {
    struct counters locks;
    if (!read_counters(decision, key_of(decision->arena, FAMILY_LOCKS, bucket->scope), &locks, err))
        return false;
    if (locks.fields[LOCKS_HELD])
        return error_explain(err, ERR_BUCKET_STATE, "The bucket has objects under a legal hold.");
    if (locks.fields[LOCKS_RETAINED] && locks.fields[LOCKS_LATEST_MS] > now_ms)
        return error_explain(err, ERR_BUCKET_STATE,
                             "The bucket has objects that may be retained until %s.",
                             date_iso(locks.fields[LOCKS_LATEST_MS]).text);
    return true;
}

static bool require_empty(struct decision *decision, struct slice usage_key, struct error *err) {
    struct counters usage;
    if (!read_counters(decision, usage_key, &usage, err))
        return false;
    if (usage.fields[USAGE_OBJECTS])
        return error_code(err, ERR_BUCKET_NOT_EMPTY);
    return !usage.fields[USAGE_VERSIONS] ||
           error_explain(err, ERR_BUCKET_NOT_EMPTY,
                         "The bucket still holds old versions or delete markers.");
}

static bool require_within(struct decision *decision, struct slice usage_key,
                           const struct usage *most, struct error *err) {
    struct counters usage;
    if (!read_counters(decision, usage_key, &usage, err))
        return false;
    bool is_within = usage.fields[USAGE_OBJECTS] <= most->objects &&
                     usage.fields[USAGE_VERSIONS] <= most->versions &&
                     usage.fields[USAGE_BYTES] <= most->bytes;
    return is_within ||
           error_explain(err, ERR_PRECONDITION, "The bucket holds more than the request allows.");
}

/* A check of the share would let busy writers hold up a forced delete. So what they add before the
 * commit stays in the share, and the releaser returns that. */
static bool return_share(struct decision *decision, const struct bucket *bucket,
                         struct error *err) {
    int64_t share;
    if (!quota_read_share(decision->snapshot, bucket, &share, err))
        return false;
    quota_charge_owner(decision, bucket, -share);
    return true;
}

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    const struct deletion *deletion = context;
    struct arena *arena = decision->arena;
    struct bucket bucket;
    if (!bucket_require(decision, deletion->name, deletion->generation, &bucket, err))
        return false;
    struct slice usage_key = key_of(arena, FAMILY_USAGE, bucket.scope);
    if (deletion->force
            ? !require_unlocked(decision, &bucket, objects_now_ms(deletion->objects), err)
            : !require_empty(decision, usage_key, err))
        return false;
    if (deletion->most && !require_within(decision, usage_key, deletion->most, err))
        return false;
    if (!return_share(decision, &bucket, err))
        return false;

    txn_delete(decision->txn, bucket_record_key(arena, deletion->name));
    txn_sum(decision->txn, family_prefix(FAMILY_GENERATION),
            counters_encode(arena, &(struct counters){{[BUCKET_COUNT] = (uint64_t)-1}}));
    /* Even an empty bucket may hold open uploads. */
    txn_set(decision->txn, key_of(arena, FAMILY_CLEANUP, bucket.scope),
            marker_encode(arena, &(struct marker){.state = MARKER_RELEASING}));
    return deletion->objects->project(decision, &(struct change_notice){.bucket = &bucket}, err);
}

bool bucket_delete(const struct objects *objects, struct slice name, uint64_t generation,
                   bool force, struct error *err) {
    struct deletion deletion = {objects, name, generation, force, .most = NULL};
    return audited_transact(objects, decide_delete, &deletion, err);
}

bool bucket_delete_within(const struct objects *objects, struct slice name,
                          const struct usage *most, struct error *err) {
    struct deletion deletion = {objects, name, .force = true, .most = most};
    return audited_transact(objects, decide_delete, &deletion, err);
}

bool bucket_list(struct snapshot *snapshot, bucket_visitor *visit, void *context,
                 struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_BUCKET, NO_SLICE);
    struct slice key;
    struct row row;
    while (row_next(scan, &key, &row)) {
        struct slice name = scope_parse(&arena, key_scope(FAMILY_BUCKET, key)).bucket;
        struct bucket bucket;
        if (!decode_bucket(name, row, &arena, &bucket, err))
            return false;
        if (!visit(&bucket, context))
            break;
    }
    return scan_status(scan, err);
}

bool bucket_read_usage(struct snapshot *snapshot, const struct bucket *bucket, struct counters *out,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(snapshot, key_of(&arena, FAMILY_USAGE, bucket->scope), &arena, &row, err) &&
           counters_decode(row.value, out, err);
}

bool bucket_total_usage(const struct objects *objects, struct usage *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct row row;
    struct counters counters;
    if (!row_get(snapshot, family_prefix(FAMILY_GENERATION), &arena, &row, err) ||
        !counters_decode(row.value, &counters, err))
        return false;
    *out = (struct usage){.buckets = counters.fields[BUCKET_COUNT]};
    if (out->buckets == 0)
        return true;
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_USAGE, NO_SLICE);
    for (struct slice key; row_next(scan, &key, &row);) {
        if (!counters_decode(row.value, &counters, err))
            return false;
        out->objects += counters.fields[USAGE_OBJECTS];
        out->versions += counters.fields[USAGE_VERSIONS];
        out->bytes += counters.fields[USAGE_BYTES];
    }
    return scan_status(scan, err);
}
