#include "src/object/quota.h"

#include <inttypes.h>

int64_t quota_counted_bytes(const struct counters *usage) {
    return (int64_t)(usage->fields[USAGE_BYTES] + usage->fields[USAGE_PART_BYTES]);
}

bool quota_may_apply(const struct bucket *bucket) {
    return bucket->record.quota_bytes || bucket->record.has_share;
}

bool quota_read_bytes(struct snapshot *snapshot, struct slice key, int64_t *out,
                      struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    uint64_t number;
    if (!row_get(snapshot, key, &arena, &row, err) || !number_decode(row.value, &number, err))
        return false;
    *out = (int64_t)number;
    return true;
}

bool quota_read_share(struct snapshot *snapshot, const struct bucket *bucket, int64_t *out,
                      struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice key = quota_share_key(&arena, bucket->scope, bucket->record.owner);
    return quota_read_bytes(snapshot, key, out, err);
}

bool quota_of_user(struct snapshot *snapshot, struct slice user_id, struct quota *out,
                   struct error *err) {
    AUTO_ARENA arena = {0};
    int64_t limit;
    int64_t total = 0;
    if (!quota_read_bytes(snapshot, quota_user_key(&arena, QUOTA_LIMIT, user_id), &limit, err) ||
        (limit &&
         !quota_read_bytes(snapshot, quota_user_key(&arena, QUOTA_TOTAL, user_id), &total, err)))
        return false;
    *out = (struct quota){(uint64_t)limit, (uint64_t)MAX(total, 0)};
    return true;
}

/* The client is not told what is used, since the right to write gives no right to know that. */
static bool require_within(struct quota quota, uint64_t growth_bytes, const char *holder,
                           struct error *err) {
    return !quota.limit_bytes || quota.used_bytes + growth_bytes <= quota.limit_bytes ||
           error_explain(err, ERR_QUOTA_EXCEEDED,
                         "The write would exceed the quota of %s, %" PRIu64
                         " bytes. Old versions and open uploads count. Deletes still work.",
                         holder, quota.limit_bytes);
}

bool quota_require_room(const struct objects *objects, const struct bucket *bucket,
                        int64_t growth_bytes, struct error *err) {
    if (growth_bytes <= 0 || !quota_may_apply(bucket))
        return true;
    /* In a decision's own snapshot, reading a pending sum would keep the writers of one key from
     * committing together. See txn_chain.h. */
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct counters usage = {0};
    struct quota owner = {0};
    if ((bucket->record.quota_bytes && !bucket_read_usage(snapshot, bucket, &usage, err)) ||
        (bucket->record.has_share && !quota_of_user(snapshot, bucket->record.owner, &owner, err)))
        return false;
    struct quota own = {bucket->record.quota_bytes, (uint64_t)quota_counted_bytes(&usage)};
    return require_within(own, (uint64_t)growth_bytes, "the bucket", err) &&
           require_within(owner, (uint64_t)growth_bytes, "the bucket's owner", err);
}

void quota_charge_owner(struct decision *decision, const struct bucket *bucket, int64_t bytes) {
    if (!bucket->record.has_share || !bytes)
        return;
    struct arena *arena = decision->arena;
    struct slice operand = number_encode(arena, (uint64_t)bytes);
    txn_sum(decision->txn, quota_share_key(arena, bucket->scope, bucket->record.owner), operand);
    txn_sum(decision->txn, quota_user_key(arena, QUOTA_TOTAL, bucket->record.owner), operand);
}
