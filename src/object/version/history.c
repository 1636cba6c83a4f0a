#include "src/object/version/history.h"

#include "gc/release/release.h"
#include "keys/records/backlog_record.h"
#include "keys/records/remote/receipts.h"
#include "keys/records/remote/replication_record.h"
#include "src/base/random.h"
#include "src/object/quota.h"

struct change {
    struct decision *decision;
    const struct bucket *bucket;
    struct slice scope;
    struct counters line;
    bool has_changed_line;
    struct change_notice *notice;
};

static bool begin_change(struct change *change, const struct head *current, struct error *err) {
    struct decision *decision = change->decision;
    txn_check(decision->txn, current->key, current->versionstamp);
    if (!change->bucket->record.versioning)
        return true;
    struct row row;
    return decision_read(decision, key_of(decision->arena, FAMILY_LINE, change->scope), &row,
                         err) &&
           counters_decode(row.value, &change->line, err);
}

static void end_change(const struct change *change) {
    struct txn *txn = change->decision->txn;
    struct arena *arena = change->decision->arena;
    quota_charge_owner(change->decision, change->bucket,
                       quota_counted_bytes(&change->notice->usage));
    if (!change->has_changed_line)
        return;
    struct slice key = key_of(arena, FAMILY_LINE, change->scope);
    if (change->line.fields[LINE_ROWS])
        txn_set(txn, key, counters_encode(arena, &change->line));
    else
        txn_delete(txn, key);
}

/* Updates the bucket's lock counters. `sign` is 1 to add the lock, and -1 to remove it. */
static void count_lock(struct decision *decision, const struct bucket *bucket,
                       const struct lock *lock, int sign) {
    if (!lock->mode && lock->hold != HOLD_ON)
        return;
    struct arena *arena = decision->arena;
    struct slice key = key_of(arena, FAMILY_LOCKS, bucket->scope);
    struct counters counts = {{[LOCKS_HELD] = lock->hold == HOLD_ON ? (uint64_t)sign : 0,
                               [LOCKS_RETAINED] = lock->mode ? (uint64_t)sign : 0}};
    txn_sum(decision->txn, key, counters_encode(arena, &counts));
    txn_max(decision->txn, key,
            counters_encode(arena, &(struct counters){{[LOCKS_LATEST_MS] = lock->until_ms}}));
}

static void put_row(struct change *change, const struct manifest *manifest, bool is_current) {
    struct arena *arena = change->decision->arena;
    struct slice key = is_current ? key_of(arena, FAMILY_MANIFEST, change->scope)
                                  : key_of(arena, FAMILY_VERSION,
                                           scope_version(arena, change->scope, manifest->version));
    txn_set(change->decision->txn, key, manifest_encode(arena, manifest));
    change->notice->usage.fields[is_current ? USAGE_OBJECTS : USAGE_VERSIONS]++;
    if (is_current) {
        change->notice->after = listed_of(manifest);
        return;
    }
    uint64_t *line = change->line.fields;
    change->has_changed_line = true;
    line[LINE_ROWS]++;
    line[LINE_LAST_SEQUENCE] = MAX(line[LINE_LAST_SEQUENCE], manifest->version.sequence);
    if (!manifest->version.nonce)
        line[LINE_NULL_END] = manifest->version.sequence + 1;
}

static void delete_row(struct change *change, const struct head *version) {
    txn_delete(change->decision->txn, version->key);
    change->notice->usage.fields[version->is_current ? USAGE_OBJECTS : USAGE_VERSIONS]--;
    if (version->is_current) {
        change->notice->before = listed_of(&version->manifest);
        return;
    }
    /* history_amend changes a version without writing the line row, so check the version's own row
     * too. */
    txn_check(change->decision->txn, version->key, version->versionstamp);
    change->has_changed_line = true;
    change->line.fields[LINE_ROWS]--;
    if (!version->manifest.version.nonce)
        change->line.fields[LINE_NULL_END] = 0;
}

static void release_body(struct decision *decision, const struct head *version) {
    struct arena *arena = decision->arena;
    const struct manifest *manifest = &version->manifest;
    if (manifest->body == BODY_MULTIPART) {
        release_later(decision, scope_upload(arena, version->scope, manifest->upload),
                      MARKER_RELEASING);
        return;
    }
    struct slice scope = plain_body_scope(arena, version->scope, manifest->upload);
    if (manifest->body == BODY_CHUNKS)
        release_attempt(decision, scope, manifest->size);
    else if (manifest->size > 0)
        txn_delete(decision->txn, key_of(arena, FAMILY_INLINE, scope));
}

/* Repack would drop the row too, but only when it comes due. Most stores have none for a small
 * version, and are spared the tombstone. */
static void leave_backlog(struct decision *decision, const struct head *version) {
    if (!backlog_takes(&version->manifest, true))
        return;
    struct slice key = backlog_key(decision->arena, version->scope, &version->manifest);
    struct row row;
    struct error ignored;
    if (backlog_takes(&version->manifest, false) ||
        (row_get(decision->snapshot, key, decision->arena, &row, &ignored) && row.value.ptr))
        txn_delete(decision->txn, key);
}

static void delete_hints(const struct change *change, const struct manifest *manifest) {
    for (size_t i = 0; i < features_count(manifest->features); i++)
        txn_delete(change->decision->txn,
                   hint_key(change->decision->arena, change->bucket->scope,
                            feature_at(manifest->features, i), manifest->version));
}

static void destroy(struct change *change, const struct head *version) {
    delete_row(change, version);
    release_body(change->decision, version);
    leave_backlog(change->decision, version);
    delete_hints(change, &version->manifest);
    if (version->manifest.version.foreign[0])
        txn_delete(change->decision->txn, foreign_id_key(change->decision->arena, change->scope,
                                                         &version->manifest.version));
    count_lock(change->decision, change->bucket, &version->manifest.attributes.lock, -1);
    change->notice->usage.fields[USAGE_BYTES] -= version->manifest.size;
}

static void move_row(struct change *change, const struct head *version) {
    delete_row(change, version);
    put_row(change, &version->manifest, !version->is_current);
}

static bool destroy_older_null(struct change *change, struct error *err) {
    struct decision *decision = change->decision;
    if (!change->line.fields[LINE_NULL_END])
        return true;
    struct version_id above = {.sequence = change->line.fields[LINE_NULL_END], .nonce = UINT64_MAX};
    struct head null;
    if (!head_find_older(decision->snapshot, change->scope, above, decision->arena, &null, err))
        return false;
    if (null.versionstamp == VERSIONSTAMP_ABSENT || null.manifest.version.nonce)
        return error_set(err, ERR_CORRUPT, "a key's line names a version that is not there");
    destroy(change, &null);
    return true;
}

/* `is_latest` says whether the version goes above all others. */
static bool add(struct change *change, const struct head *current, const struct manifest *manifest,
                bool is_latest, struct error *err) {
    bool is_null = !manifest->version.nonce;
    bool has_current = current->versionstamp != VERSIONSTAMP_ABSENT;
    if (is_null && !destroy_older_null(change, err))
        return false;
    if (has_current && is_null && !current->manifest.version.nonce)
        destroy(change, current);
    else if (has_current && is_latest)
        move_row(change, current);
    put_row(change, manifest, is_latest && manifest->body != BODY_DELETE_MARKER);
    count_lock(change->decision, change->bucket, &manifest->attributes.lock, 1);
    change->notice->usage.fields[USAGE_BYTES] += manifest->size;
    end_change(change);
    return true;
}

bool history_add(struct decision *decision, struct change_notice *notice,
                 const struct head *current, struct manifest *manifest, struct error *err) {
    enum versioning versioning = notice->bucket->record.versioning;
    struct change change = {decision, notice->bucket, current->scope, .notice = notice};
    if (!begin_change(&change, current, err))
        return false;
    uint64_t last_sequence =
        MAX(change.line.fields[LINE_LAST_SEQUENCE], current->manifest.version.sequence);
    uint64_t sequence = MAX(last_sequence + 1, version_sequence_at(manifest->modified_ms));
    manifest->version =
        (struct version_id){.sequence = versioning ? sequence : 0,
                            .nonce = versioning == VERSIONING_ENABLED ? random_id() : 0};
    return add(&change, current, manifest, true, err);
}

static void add_foreign_id(const struct change *change, const struct version_id *id) {
    struct txn *txn = change->decision->txn;
    struct arena *arena = change->decision->arena;
    struct counters place = {
        {[FOREIGN_ID_SEQUENCE] = id->sequence, [FOREIGN_ID_NONCE] = id->nonce}};
    txn_set(txn, foreign_id_key(arena, change->scope, id), counters_encode(arena, &place));
    txn_set(txn, key_of(arena, FAMILY_FOREIGN_ID, change->bucket->scope), EMPTY_VALUE);
}

bool history_insert(struct decision *decision, struct change_notice *notice,
                    const struct head *current, const struct head *latest,
                    const struct manifest *manifest, struct error *err) {
    const struct version_id *id = &manifest->version;
    struct change change = {decision, notice->bucket, current->scope, .notice = notice};
    if (!begin_change(&change, current, err))
        return false;
    if (id->foreign[0])
        add_foreign_id(&change, id);
    bool is_latest = latest->versionstamp == VERSIONSTAMP_ABSENT ||
                     !version_id_is_later(&latest->manifest.version, id);
    return add(&change, current, manifest, is_latest, err);
}

/* Finds the newest row in the version family other than `version`. */
static bool find_next_latest(const struct change *change, const struct head *version,
                             struct head *out, struct error *err) {
    struct decision *decision = change->decision;
    if (!head_find_older(decision->snapshot, change->scope, line_above(&change->line),
                         decision->arena, out, err))
        return false;
    return !slice_equal(out->key, version->key) ||
           head_find_older(decision->snapshot, change->scope, version->manifest.version,
                           decision->arena, out, err);
}

bool history_remove(struct decision *decision, struct change_notice *notice,
                    const struct head *current, const struct head *version, struct error *err) {
    struct change change = {decision, notice->bucket, current->scope, .notice = notice};
    if (!begin_change(&change, current, err))
        return false;
    destroy(&change, version);
    bool has_current = current->versionstamp != VERSIONSTAMP_ABSENT && !version->is_current;
    struct head next_latest = {0};
    if (!has_current && change.line.fields[LINE_ROWS] &&
        !find_next_latest(&change, version, &next_latest, err))
        return false;
    if (next_latest.versionstamp != VERSIONSTAMP_ABSENT)
        change.line.fields[LINE_LAST_SEQUENCE] = next_latest.manifest.version.sequence;
    if (head_manifest(&next_latest))
        move_row(&change, &next_latest);
    end_change(&change);
    return true;
}

void history_amend(struct decision *decision, const struct bucket *bucket,
                   const struct head *version, const struct attributes *attributes) {
    struct manifest manifest = version->manifest;
    if (manifest.receipts.len && !slice_equal(manifest.attributes.tags, attributes->tags))
        manifest.receipts = receipts_forget_tags(decision->arena, manifest.receipts);
    manifest.attributes = *attributes;
    txn_check(decision->txn, version->key, version->versionstamp);
    txn_set(decision->txn, version->key, manifest_encode(decision->arena, &manifest));
    count_lock(decision, bucket, &version->manifest.attributes.lock, -1);
    count_lock(decision, bucket, &attributes->lock, 1);
}
