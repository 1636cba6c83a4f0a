#include "src/object/version/update.h"

#include "keys/records/backlog_record.h"
#include "raft/hot_key.h"
#include "src/object/audited.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/master_key.h"
#include "src/object/quota.h"
#include "src/object/version/history.h"
#include "src/object/version/lock_detail.h"
#include "src/object/version/object_lock.h"

bool object_require_conditions(const struct objects *objects, const struct conditions *conditions,
                               const struct head *version, struct error *err) {
    if (!head_manifest(version) || !conditions_name_etag(conditions))
        return conditions_require(conditions, head_manifest(version), err);
    struct manifest manifest = version->manifest;
    return etag_unseal(objects->vault, &manifest.fingerprint.md5, err) &&
           conditions_require(conditions, &manifest, err);
}

/* Every change to a version ends here. */
static bool announce(const struct objects *objects, struct decision *decision,
                     const struct change_notice *notice, enum trail_effect effect,
                     struct slice detail, struct error *err) {
    if (!objects->project(decision, notice, err))
        return false;
    if (effect != EFFECT_NONE)
        audited_append_version(objects, decision, notice, effect, detail);
    return true;
}

static bool announce_addition(const struct objects *objects, struct decision *decision,
                              const struct change_notice *notice, struct error *err) {
    const struct manifest *version = notice->version;
    const uint64_t *usage = notice->usage.fields;
    bool has_destroyed = usage[USAGE_OBJECTS] + usage[USAGE_VERSIONS] != 1;
    if (version->body == BODY_DELETE_MARKER)
        return announce(objects, decision, notice, EFFECT_MARKED,
                        has_destroyed ? SLICE("replaced-version=null") : NO_SLICE, err);
    struct slice detail = lock_detail_of_change(decision->arena, &(struct lock){0},
                                                &version->attributes.lock, version->modified_ms);
    return announce(objects, decision, notice, has_destroyed ? EFFECT_OVERWRITTEN : EFFECT_CREATED,
                    detail, err);
}

static bool add_latest(const struct objects *objects, struct decision *decision,
                       struct change_notice *notice, const struct conditions *conditions,
                       struct manifest *manifest, struct error *err) {
    struct head current;
    if (!head_find(decision->snapshot, notice->bucket, notice->key, decision->arena, &current,
                   err) ||
        !object_require_conditions(objects, conditions, &current, err))
        return false;
    manifest->modified_ms = objects_date_ms(objects);
    lock_apply_default(&manifest->attributes.lock, &notice->bucket->record.retention,
                       manifest->modified_ms);
    return history_add(decision, notice, &current, manifest, err);
}

bool object_publish(const struct objects *objects, struct decision *decision,
                    struct change_notice notice, const struct conditions *conditions,
                    struct original *original, struct manifest *manifest, struct error *err) {
    notice.version = manifest;
    if (original ? !original_insert(objects, decision, &notice, original, manifest, err)
                 : !add_latest(objects, decision, &notice, conditions, manifest, err))
        return false;
    if (!quota_require_room(objects, notice.bucket, quota_counted_bytes(&notice.usage), err))
        return false;
    master_key_note_write(objects, decision, manifest->attributes.encryption);
    if (cluster_format(objects->cluster) >= FORMAT_2 &&
        backlog_takes(manifest, objects->replicas->repacks_everything)) {
        struct slice scope = scope_object(decision->arena, notice.bucket->scope, notice.key);
        txn_set(decision->txn, backlog_key(decision->arena, scope, manifest),
                backlog_encode(decision->arena, &(struct backlog_record){.size = manifest->size}));
    }
    return announce_addition(objects, decision, &notice, err);
}

struct marker_insertion {
    const struct objects *objects;
    struct object_name name;
    struct cause cause;
    struct original *original;
};

static bool decide_insert_marker(struct decision *decision, void *context, struct error *err) {
    const struct marker_insertion *insertion = context;
    const struct object_name *name = &insertion->name;
    struct bucket bucket;
    struct manifest marker = {.body = BODY_DELETE_MARKER};
    struct change_notice notice = {&bucket, name->key, .cause = insertion->cause};
    return bucket_require(decision, name->bucket, name->generation, &bucket, err) &&
           object_publish(insertion->objects, decision, notice, NULL, insertion->original, &marker,
                          err);
}

bool object_insert_marker(const struct objects *objects, struct object_name name,
                          struct cause cause, struct original *original, struct error *err) {
    return cluster_transact(objects->cluster, decide_insert_marker,
                            &(struct marker_insertion){objects, name, cause, original}, err);
}

static bool require_deletion_conditions(const struct object_deletion *deletion,
                                        const struct head *version, struct error *err) {
    if (head_is_marker(version) && deletion->conditions.if_match.ptr)
        return error_code(err, ERR_PRECONDITION);
    return object_require_conditions(deletion->objects, &deletion->conditions, version, err);
}

static bool add_marker(struct decision *decision, const struct bucket *bucket,
                       const struct head *current, struct object_deletion *deletion,
                       struct error *err) {
    struct manifest marker = {.modified_ms = objects_date_ms(deletion->objects),
                              .body = BODY_DELETE_MARKER};
    struct change_notice notice = {bucket, deletion->name.key, deletion->cause, .version = &marker};
    if (notice.cause.kind == EVENT_EXPIRY && cluster_format(deletion->objects->cluster) >= FORMAT_2)
        marker.provenance = PROVENANCE_LIFECYCLE;
    if (notice.cause.kind)
        notice.cause.kind =
            notice.cause.kind == EVENT_EXPIRY ? EVENT_EXPIRY_MARKER : EVENT_DELETE_MARKER;
    if (!history_add(decision, &notice, current, &marker, err) ||
        !announce_addition(deletion->objects, decision, &notice, err))
        return false;
    deletion->is_marker = true;
    deletion->marker = marker.version;
    return true;
}

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    struct object_deletion *deletion = context;
    const struct object_name *name = &deletion->name;
    struct bucket bucket;
    struct head version;
    if (!bucket_require(decision, name->bucket, name->generation, &bucket, err) ||
        !head_find_version(decision->snapshot, &bucket, name->key, name->version, decision->arena,
                           &version, err) ||
        (deletion->check &&
         !deletion->check(decision, &bucket, &version, deletion->context, err)) ||
        !require_deletion_conditions(deletion, &version, err))
        return false;
    deletion->is_marker = head_is_marker(&version);
    deletion->marker = version.manifest.version;
    bool adds_marker = bucket.record.versioning && !name->version;
    if (!adds_marker && version.versionstamp == VERSIONSTAMP_ABSENT)
        return true;
    struct head current = version;
    if (!version.is_current &&
        !head_find(decision->snapshot, &bucket, name->key, decision->arena, &current, err))
        return false;
    if (adds_marker)
        return add_marker(decision, &bucket, &current, deletion, err);
    struct change_notice notice = {&bucket, name->key, deletion->cause,
                                   .version = &version.manifest, .is_removal = true};
    const struct lock *lock = &version.manifest.attributes.lock;
    uint64_t now_ms = objects_now_ms(deletion->objects);
    return lock_require_deletable(lock, now_ms, deletion->bypasses_governance, err) &&
           history_remove(decision, &notice, &current, &version, err) &&
           announce(deletion->objects, decision, &notice,
                    deletion->is_marker ? EFFECT_UNMARKED : EFFECT_DELETED,
                    lock_detail_of_deletion(lock, now_ms), err);
}

static struct slice key_of_task(const struct task *task) {
    return ((const struct object_deletion *)task->context)->name.key;
}

/* Returns, for each task, how many earlier tasks name the same key. */
static size_t *rank_by_key(const struct task *tasks, size_t count, struct arena *arena) {
    size_t *ranks = arena_new(arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        for (size_t earlier = i; earlier-- > 0 && !ranks[i];)
            if (slice_equal(key_of_task(&tasks[earlier]), key_of_task(&tasks[i])))
                ranks[i] = ranks[earlier] + 1;
    return ranks;
}

static bool failed_as_unavailable(const struct task *task) {
    return !task->succeeded && error_status(&task->err) == 503;
}

/* If several changes to one key went to the log together, all but one would fail their checks. So
 * the tasks go in waves, each of which names a key at most once. */
void object_delete_each(const struct objects *objects, struct task *tasks, size_t count) {
    AUTO_ARENA arena = {0};
    const size_t *ranks = rank_by_key(tasks, count, &arena);
    struct task *wave = arena_new(&arena, struct task, count);
    /* After a 503, later waves fail at once, since each would only wait for the same outage. */
    const struct task *outage = NULL;
    for (size_t rank = 0, done = 0; done < count; rank++) {
        size_t size = 0;
        for (size_t i = 0; i < count; i++)
            if (ranks[i] == rank)
                wave[size++] = (struct task){.context = tasks[i].context};
        for (size_t i = 0; i < size && outage; i++)
            wave[i].err = outage->err;
        if (!outage)
            cluster_transact_each(objects->cluster, decide_delete, wave, size);
        for (size_t i = 0, taken = 0; i < count; i++) {
            if (ranks[i] != rank)
                continue;
            tasks[i] = wave[taken++];
            outage = failed_as_unavailable(&tasks[i]) ? &tasks[i] : outage;
        }
        done += size;
    }
}

bool object_delete(struct object_deletion *deletion, struct error *err) {
    return hot_key_transact(deletion->objects->cluster, deletion->name.key, decide_delete, deletion,
                            err);
}

struct amendment {
    const struct objects *objects;
    struct object_name name;
    struct cause cause;
    amend_fn *amend;
    void *context;
    struct version_id *id;
};

static bool attributes_differ(const struct attributes *a, const struct attributes *b) {
    g_autoptr(GString) first = g_string_new(NULL);
    g_autoptr(GString) second = g_string_new(NULL);
    attributes_put(first, a);
    attributes_put(second, b);
    return !g_string_equal(first, second);
}

static bool decide_amend(struct decision *decision, void *context, struct error *err) {
    const struct amendment *amendment = context;
    const struct object_name *name = &amendment->name;
    struct bucket bucket;
    struct head version;
    if (!bucket_require(decision, name->bucket, name->generation, &bucket, err) ||
        !head_find_version(decision->snapshot, &bucket, name->key, name->version, decision->arena,
                           &version, err) ||
        !head_require_object(&version, name->version, err))
        return false;
    struct attributes attributes = version.manifest.attributes;
    if (!amendment->amend(decision, &bucket, &version.manifest, &attributes, amendment->context,
                          err))
        return false;
    history_amend(decision, &bucket, &version, &attributes);
    *amendment->id = version.manifest.version;
    struct change_notice notice = {&bucket, name->key, amendment->cause,
                                   .version = &version.manifest};
    const struct attributes *old = &version.manifest.attributes;
    struct slice detail = lock_detail_of_change(decision->arena, &old->lock, &attributes.lock,
                                                objects_now_ms(amendment->objects));
    return announce(amendment->objects, decision, &notice,
                    attributes_differ(old, &attributes) ? EFFECT_AMENDED : EFFECT_NONE, detail,
                    err);
}

bool object_amend(const struct objects *objects, struct object_name name, struct cause cause,
                  amend_fn *amend, void *context, struct version_id *id, struct error *err) {
    return cluster_transact(objects->cluster, decide_amend,
                            &(struct amendment){objects, name, cause, amend, context, id}, err);
}
