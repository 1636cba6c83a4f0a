#include "src/object/version/original.h"

#include "raft/membership/upgrade.h"
#include "src/object/version/history.h"
#include "src/object/version/object_lock.h"

struct fingerprint original_fingerprint(const struct original *original,
                                        struct fingerprint computed) {
    if (original) {
        computed.md5 = original->md5;
        computed.md5_parts = original->md5_parts;
    }
    return computed;
}

static bool require_fitting(const struct bucket *bucket, const struct manifest *manifest,
                            struct error *err) {
    const struct lock *lock = &manifest->attributes.lock;
    if (manifest->version.sequence > VERSION_SEQUENCE_MAX)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The version's id is out of range.");
    if (!bucket->record.versioning &&
        (manifest->version.nonce || manifest->body == BODY_DELETE_MARKER))
        return error_explain(err, ERR_BUCKET_STATE, "The bucket has no versioning.");
    return bucket->record.has_lock || (!lock->mode && lock->hold != HOLD_ON) ||
           error_explain(err, ERR_BUCKET_STATE, "The bucket has no object lock.");
}

/* A foreign id does not tell its place, so another version may lie there. */
static bool require_free_place(struct decision *decision, const struct change_notice *notice,
                               const struct version_id *id, struct error *err) {
    struct head other;
    return head_find_place(decision->snapshot, notice->bucket, notice->key, *id, decision->arena,
                           &other, err) &&
           (other.versionstamp == VERSIONSTAMP_ABSENT ||
            error_explain(err, ERR_PRECONDITION, "Another version has this one's place."));
}

static bool require_replaceable(const struct objects *objects, const struct original *original,
                                const struct head *same, struct error *err) {
    if (original->id.nonce || !original->replaces_null)
        return error_code(err, ERR_VERSION_EXISTS);
    return lock_require_deletable(&same->manifest.attributes.lock, objects_now_ms(objects), false,
                                  err);
}

/* The sender chooses the version's time, so a retention that began then could be over already. */
static void mark_replica(const struct objects *objects, const struct bucket *bucket,
                         struct manifest *manifest) {
    uint64_t now_ms = objects_date_ms(objects);
    manifest->provenance = PROVENANCE_REPLICA;
    manifest->arrived_ms = now_ms;
    if (manifest->body == BODY_DELETE_MARKER)
        return;
    struct lock *lock = &manifest->attributes.lock;
    struct lock by_default = {.hold = lock->hold};
    lock_apply_default(&by_default, &bucket->record.retention, now_ms);
    if (by_default.mode && lock_covers(&by_default, lock, now_ms))
        *lock = by_default;
    manifest->attributes.owner = NO_SLICE;
    manifest->attributes.acl = NO_SLICE;
}

bool original_insert(const struct objects *objects, struct decision *decision,
                     struct change_notice *notice, struct original *original,
                     struct manifest *manifest, struct error *err) {
    const struct bucket *bucket = notice->bucket;
    if (!upgrade_require(objects->cluster, FORMAT_2, "A version from another server", err) ||
        (original->check && !original->check(decision, bucket, manifest, original, err)))
        return false;
    manifest->version = original->id;
    manifest->modified_ms = original->modified_ms;
    manifest->lists_ms = original->lists_ms;
    if (original->is_replica)
        mark_replica(objects, bucket, manifest);
    if (!bucket->record.versioning)
        manifest->version.sequence = 0;

    struct snapshot *snapshot = decision->snapshot;
    struct head current;
    struct head latest;
    struct head same;
    if (!require_fitting(bucket, manifest, err) ||
        !head_find(snapshot, bucket, notice->key, decision->arena, &current, err) ||
        !head_find_version(snapshot, bucket, notice->key, NULL, decision->arena, &latest, err) ||
        !head_find_original(snapshot, bucket, notice->key, &original->id, decision->arena, &same,
                            err))
        return false;
    if (same.versionstamp != VERSIONSTAMP_ABSENT) {
        if (!require_replaceable(objects, original, &same, err))
            return false;
        manifest->version.sequence =
            MAX(manifest->version.sequence, same.manifest.version.sequence);
    }
    return (!manifest->version.nonce ||
            require_free_place(decision, notice, &manifest->version, err)) &&
           history_insert(decision, notice, &current, &latest, manifest, err);
}
