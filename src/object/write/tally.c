#include "src/object/write/tally.h"

#include "keys/records/object_record.h"
#include "keys/schema/format.h"
#include "src/object/quota.h"

bool tally_is_counted(const struct counters *tally) {
    return tally->fields[TALLY_COUNTED_WRITES] == tally->fields[TALLY_WRITES];
}

static bool sum_parts(struct decision *decision, struct slice upload_scope, uint64_t *bytes,
                      struct error *err) {
    g_autoptr(scan_t) scan =
        rows_scan(decision->snapshot, decision->arena, FAMILY_PART, upload_scope);
    struct row row;
    *bytes = 0;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct part_record part;
        if (!part_record_decode(row.value, &part, err))
            return false;
        *bytes += part.size;
    }
    return scan_status(scan, err);
}

/* Sets *out to what the tally lacks to be counted. Only if that is anything does the commit depend
 * on the tally. */
static bool find_arrears(struct decision *decision, struct slice upload_scope, struct counters *out,
                         struct error *err) {
    struct slice key = key_of(decision->arena, FAMILY_TALLY, upload_scope);
    struct row row;
    struct counters tally;
    uint64_t bytes;
    *out = (struct counters){0};
    if (!row_get(decision->snapshot, key, decision->arena, &row, err) ||
        !counters_decode(row.value, &tally, err))
        return false;
    if (tally_is_counted(&tally))
        return true;
    if (!sum_parts(decision, upload_scope, &bytes, err))
        return false;
    txn_check(decision->txn, key, row.versionstamp);
    out->fields[TALLY_COUNTED_WRITES] =
        tally.fields[TALLY_WRITES] - tally.fields[TALLY_COUNTED_WRITES];
    out->fields[TALLY_BYTES] = bytes - tally.fields[TALLY_BYTES];
    return true;
}

bool tally_project(struct decision *decision, const struct tally_target *target,
                   const struct counters *usage, struct error *err) {
    struct change_notice notice = {target->bucket, target->key, .usage = *usage};
    quota_charge_owner(decision, target->bucket, quota_counted_bytes(usage));
    return target->objects->project(decision, &notice, err);
}

static bool add(struct decision *decision, const struct tally_target *target,
                const struct counters *amounts, struct error *err) {
    txn_sum(decision->txn, key_of(decision->arena, FAMILY_TALLY, target->upload_scope),
            counters_encode(decision->arena, amounts));
    struct counters usage = {{[USAGE_PART_BYTES] = amounts->fields[TALLY_BYTES]}};
    return tally_project(decision, target, &usage, err);
}

bool tally_add_part(struct decision *decision, const struct tally_target *target,
                    int64_t growth_bytes, struct error *err) {
    /* The commit depends on the level, so that no part goes uncounted once that has risen. */
    struct row row;
    uint64_t level;
    if (!decision_read(decision, FORMAT_KEY, &row, err) || !number_decode(row.value, &level, err))
        return false;
    struct counters amounts = {0};
    if (level >= FORMAT_2) {
        if (!quota_require_room(target->objects, target->bucket, growth_bytes, err) ||
            !find_arrears(decision, target->upload_scope, &amounts, err))
            return false;
        amounts.fields[TALLY_COUNTED_WRITES]++;
        amounts.fields[TALLY_BYTES] += (uint64_t)growth_bytes;
    }
    amounts.fields[TALLY_WRITES]++;
    return add(decision, target, &amounts, err);
}

bool tally_close(struct decision *decision, struct slice upload_scope, struct counters *usage,
                 struct error *err) {
    struct slice key = key_of(decision->arena, FAMILY_TALLY, upload_scope);
    struct row row;
    struct counters tally;
    if (!decision_read(decision, key, &row, err) || !counters_decode(row.value, &tally, err))
        return false;
    txn_delete(decision->txn, key);
    *usage = (struct counters){{[USAGE_PART_BYTES] = -tally.fields[TALLY_BYTES]}};
    return true;
}

/* An upload that has been closed meanwhile has no tally, and so no arrears. */
static bool decide_count(struct decision *decision, void *context, struct error *err) {
    struct tally_target target = *(const struct tally_target *)context;
    struct bucket bucket;
    struct counters arrears;
    if (!bucket_require(decision, target.bucket->name, target.bucket->record.generation, &bucket,
                        err) ||
        !find_arrears(decision, target.upload_scope, &arrears, err))
        return false;
    target.bucket = &bucket;
    return !arrears.fields[TALLY_COUNTED_WRITES] || add(decision, &target, &arrears, err);
}

bool tally_count_old_uploads(const struct objects *objects, struct snapshot *snapshot,
                             const struct bucket *bucket, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_TALLY, bucket->scope);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        AUTO_ARENA names = {0};
        struct counters tally;
        struct slice scope = key_scope(FAMILY_TALLY, key);
        struct tally_target target = {objects, bucket, scope_parse(&names, scope).object, scope};
        if (!counters_decode(row.value, &tally, err) ||
            (!tally_is_counted(&tally) &&
             !cluster_transact(objects->cluster, decide_count, &target, err)))
            return false;
    }
    return scan_status(scan, err);
}
