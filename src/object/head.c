#include "src/object/head.h"

#include "gc/release.h"

bool head_find(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
               struct arena *arena, struct head *out, struct error *err) {
    *out = (struct head){.scope = scope_object(arena, bucket->scope, key)};
    out->key = key_of(arena, FAMILY_MANIFEST, out->scope);
    struct row row;
    if (!row_get(snapshot, out->key, arena, &row, err))
        return false;
    out->stamp = row.stamp;
    return !row.value.ptr || manifest_decode(row.value, &out->manifest, err);
}

const struct manifest *head_manifest(const struct head *head) {
    return head->stamp == STAMP_ABSENT ? NULL : &head->manifest;
}

struct slice plain_body_scope(struct arena *arena, struct slice object_scope,
                              struct upload_id upload) {
    return scope_attempt(arena, scope_part(arena, scope_upload(arena, object_scope, upload), 0), 0);
}

static void release_body(struct decision *decision, const struct head *head) {
    struct arena *arena = decision->arena;
    const struct manifest *manifest = &head->manifest;
    if (manifest->body == BODY_MULTIPART) {
        release_later(decision, scope_upload(arena, head->scope, manifest->upload),
                      MARKER_RELEASING);
        return;
    }
    struct slice scope = plain_body_scope(arena, head->scope, manifest->upload);
    if (manifest->body == BODY_CHUNKS)
        release_attempt(decision, scope, manifest->size);
    else if (manifest->size > 0)
        txn_delete(decision->txn, key_of(arena, FAMILY_INLINE, scope));
}

/* A NULL manifest deletes. */
static void change_head(struct decision *decision, const struct bucket *bucket,
                        const struct head *old, const struct manifest *manifest) {
    bool existed = old->stamp != STAMP_ABSENT;
    txn_check(decision->txn, old->key, old->stamp);
    if (existed)
        release_body(decision, old);
    if (manifest)
        txn_set(decision->txn, old->key, manifest_encode(decision->arena, manifest));
    else
        txn_delete(decision->txn, old->key);
    int64_t new_size = manifest ? (int64_t)manifest->size : 0;
    bucket_add_usage(decision, bucket, (manifest != NULL) - existed,
                     new_size - (int64_t)old->manifest.size);
}

bool head_replace(struct decision *decision, const struct bucket *bucket, struct slice key,
                  const struct conditions *conditions, const struct manifest *manifest,
                  struct error *err) {
    struct head old;
    if (!head_find(decision->snapshot, bucket, key, decision->arena, &old, err) ||
        !conditions_require(conditions, head_manifest(&old), err))
        return false;
    change_head(decision, bucket, &old, manifest);
    return true;
}

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    const struct object_deletion *deletion = context;
    struct bucket bucket;
    struct head old;
    if (!bucket_require(decision, deletion->name.bucket, &bucket, err) ||
        !head_find(decision->snapshot, &bucket, deletion->name.key, decision->arena, &old, err))
        return false;
    if (old.stamp == STAMP_ABSENT)
        return true;
    if (!conditions_require(&deletion->conditions, &old.manifest, err))
        return false;
    change_head(decision, &bucket, &old, NULL);
    return true;
}

void object_delete_each(const struct objects *objects, struct task *tasks, size_t count) {
    cluster_transact_each(objects->cluster, decide_delete, tasks, count);
}

bool object_delete(const struct objects *objects, struct object_deletion deletion,
                   struct error *err) {
    return cluster_transact(objects->cluster, decide_delete, &deletion, err);
}
