#include "src/object/write/attempt.h"

#include "gc/release/release.h"
#include "raft/hot_key.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/object/quota.h"
#include "src/object/version/head.h"
#include "src/object/write/upload_pipeline.h"

enum {
    ANCHOR_TRIES = 16
};

struct attempt {
    const struct objects *objects;
    struct attempt_target target;
    struct arena arena;
    uint64_t id;
    struct slice upload_scope;
    struct slice scope;
    struct pin pin;
    struct chunk_batch_plan plan;
    struct upload_pipeline pipeline;
    uint64_t committed_bytes;
    bool has_marker;
    bool may_have_marker; /* Also true if the outcome of a commit is unknown. */

    /* These describe the batch that is being committed. */
    const struct chunk_batch *batch;
    bool is_inline;
    publish_attempt_fn *publish; /* Set for the last batch. */
    void *publish_context;
};

static commit_batch_fn commit_staged;

bool attempt_begin(const struct objects *objects, const struct attempt_target *target,
                   uint64_t expected_bytes, struct attempt **out, struct error *err) {
    g_autoptr(attempt_t) attempt = g_new0(struct attempt, 1);
    attempt->objects = objects;
    attempt->target = *target;
    attempt->plan = (struct chunk_batch_plan){objects->budget, target->cipher,
                                              .expected_bytes = expected_bytes};
    upload_pipeline_init(&attempt->pipeline, objects->replicas, &attempt->plan, commit_staged,
                         attempt);
    if (!replicas_require_room(objects->replicas, err))
        return false;
    struct arena *arena = &attempt->arena;
    /* A whole object's upload id is unique already. All attempts at a part share one upload id, so
     * each needs an id of its own. */
    attempt->id = target->part ? random_id() : 0;
    struct slice object_scope = scope_object(arena, target->bucket.scope, target->key);
    attempt->upload_scope = scope_upload(arena, object_scope, target->upload);
    struct slice part_scope = scope_part(arena, attempt->upload_scope, target->part);
    attempt->scope = scope_attempt(arena, part_scope, attempt->id);
    pin_attempt(&attempt->pin, objects->pins, attempt->scope);
    *out = g_steal_pointer(&attempt);
    return true;
}

/* Finds the size of the part or the null version that the attempt would replace. */
static bool find_replaced_bytes(const struct attempt *attempt, const struct bucket *bucket,
                                uint64_t *out, struct error *err) {
    const struct attempt_target *target = &attempt->target;
    g_autoptr(snapshot_t) snapshot = cluster_peek(attempt->objects->cluster);
    AUTO_ARENA arena = {0};
    struct part_record part = {0};
    struct head null = {0};
    if (target->part) {
        struct slice scope = scope_part(&arena, attempt->upload_scope, target->part);
        struct row row;
        if (!row_get(snapshot, key_of(&arena, FAMILY_PART, scope), &arena, &row, err) ||
            (row.value.ptr && !part_record_decode(row.value, &part, err)))
            return false;
    } else if (bucket->record.versioning != VERSIONING_ENABLED &&
               !head_find_version(snapshot, bucket, target->key, &(struct version_id){0}, &arena,
                                  &null, err)) {
        return false;
    }
    *out = target->part ? part.size : null.manifest.size;
    return true;
}

/* This only spares the work. The check that counts is in the transaction that publishes. */
static bool require_quota(const struct attempt *attempt, const struct bucket *bucket, uint64_t size,
                          struct error *err) {
    uint64_t replaced_bytes;
    return quota_require_room(attempt->objects, bucket, (int64_t)size, err) ||
           (err->code == ERR_QUOTA_EXCEEDED &&
            find_replaced_bytes(attempt, bucket, &replaced_bytes, err) &&
            quota_require_room(attempt->objects, bucket, (int64_t)(size - replaced_bytes), err));
}

bool attempt_require_quota(const struct attempt *attempt, uint64_t size, struct error *err) {
    return size == SIZE_UNKNOWN || require_quota(attempt, &attempt->target.bucket, size, err);
}

void attempt_allow_reuse(struct attempt *attempt) {
    attempt->plan.may_reuse = true;
}

static bool require_open_upload(struct decision *decision, const struct attempt *attempt,
                                struct error *err) {
    struct row row;
    struct slice key = key_of(decision->arena, FAMILY_UPLOAD, attempt->upload_scope);
    if (!decision_read(decision, key, &row, err))
        return false;
    return row.value.ptr || error_code(err, ERR_NO_SUCH_UPLOAD);
}

static bool read_is_staging(struct decision *decision, const struct attempt *attempt,
                            bool *is_staging, struct error *err) {
    struct row row;
    struct marker marker = {.state = MARKER_RELEASING};
    struct slice key = key_of(decision->arena, FAMILY_MARKER, attempt->scope);
    if (!decision_read(decision, key, &row, err) ||
        (row.value.ptr && !marker_decode(row.value, &marker, err)))
        return false;
    *is_staging = marker.state == MARKER_STAGING;
    return true;
}

static bool declare_marker(struct decision *decision, const struct attempt *attempt,
                           struct error *err) {
    bool is_staging = true;
    if (attempt->has_marker && !read_is_staging(decision, attempt, &is_staging, err))
        return false;
    if (!is_staging)
        return error_explain(err, ERR_UNAVAILABLE,
                             "The upload stalled and was given up. Try again.");
    struct slice key = key_of(decision->arena, FAMILY_MARKER, attempt->scope);
    struct marker refreshed = {MARKER_STAGING, attempt->batch->anchor_result.anchor_ts};
    if (!attempt->publish)
        txn_set(decision->txn, key, marker_encode(decision->arena, &refreshed));
    else if (attempt->has_marker)
        txn_delete(decision->txn, key);
    return true;
}

/* Fails if the roster has changed since the batch was anchored. A node that was drained meanwhile
 * may hold a copy that no other node has taken over. */
static bool require_same_roster(struct decision *decision,
                                const struct anchor_result *anchor_result, struct error *err) {
    struct row roster;
    if (anchor_result->holder_count == 0)
        return true;
    if (!decision_read(decision, ROSTER_KEY, &roster, err))
        return false;
    return roster.versionstamp == anchor_result->roster_version ||
           error_set(err, ERR_STALE_ANCHOR, "the roster has changed since the anchor");
}

static bool decide_batch(struct decision *decision, void *context, struct error *err) {
    const struct attempt *attempt = context;
    const struct chunk_batch *batch = attempt->batch;
    const struct bucket *target = &attempt->target.bucket;
    struct bucket bucket;
    if (!bucket_require(decision, target->name, target->record.generation, &bucket, err) ||
        (attempt->target.part && !require_open_upload(decision, attempt, err)) ||
        !require_same_roster(decision, &batch->anchor_result, err) ||
        !declare_marker(decision, attempt, err))
        return false;
    struct attempt_result result = {attempt->objects, &attempt->target, &bucket,
                                    attempt->id,      batch->filled,    BODY_INLINE};
    if (!attempt->is_inline) {
        chunk_batch_declare(batch, decision, attempt->scope, attempt->committed_bytes);
        result.size = attempt->committed_bytes + chunk_batch_size(batch);
        result.body = BODY_CHUNKS;
    } else if (batch->filled) {
        txn_set(decision->txn, key_of(decision->arena, FAMILY_INLINE, attempt->scope),
                chunk_batch_inline(batch, decision->arena));
    }
    return attempt->publish ? attempt->publish(decision, &result, attempt->publish_context, err)
                            : require_quota(attempt, &bucket, result.size, err);
}

/* Only the publishing of a whole object competes with other writers of its key. */
static bool transact_batch(struct attempt *attempt, struct error *err) {
    struct cluster *cluster = attempt->objects->cluster;
    if (!attempt->publish || attempt->target.part)
        return cluster_transact(cluster, decide_batch, attempt, err);
    return hot_key_transact(cluster, attempt->target.key, decide_batch, attempt, err);
}

static bool commit_batch(struct attempt *attempt, struct chunk_batch *batch, struct error *err) {
    const struct objects *objects = attempt->objects;
    attempt->batch = batch;
    for (int tries = 0; tries < ANCHOR_TRIES; tries++) {
        if (!batch->is_anchored && !chunk_batch_anchor(batch, objects->replicas, err))
            return false;
        bool committed = transact_batch(attempt, err);
        replica_write_finish(objects->replicas, &batch->anchor_result);
        if (committed)
            return true;
        /* After a stale anchor the chunks may be gone, or on the wrong nodes. The batch still has
         * the bytes, so it can anchor them again. */
        if (err->code != ERR_STALE_ANCHOR &&
            !(err->code == ERR_CHUNK_GONE && chunk_batch_distrust_stacks(batch)))
            break;
        batch->is_anchored = false;
    }
    return false;
}

static bool commit_staged(void *context, struct chunk_batch *batch, struct error *err) {
    struct attempt *attempt = context;
    attempt->may_have_marker = true;
    if (!commit_batch(attempt, batch, err))
        return false;
    attempt->has_marker = true;
    attempt->committed_bytes += chunk_batch_size(batch);
    return true;
}

/* Returns the batch that is being filled, or NULL on failure. A copy opens its only batch here; an
 * upload's last batch is open already. */
static struct chunk_batch *open_batch(struct attempt *attempt, struct error *err) {
    struct chunk_batch *batch = upload_pipeline_last_batch(&attempt->pipeline);
    return chunk_batch_is_open(batch) || chunk_batch_open(batch, &attempt->plan, err) ? batch
                                                                                      : NULL;
}

static bool commit_and_restart(struct attempt *attempt, struct chunk_batch *batch,
                               struct error *err) {
    if (!commit_staged(attempt, batch, err))
        return false;
    chunk_batch_restart(batch);
    return true;
}

bool attempt_write(struct attempt *attempt, struct slice bytes, struct error *err) {
    struct chunk_batch *batch = open_batch(attempt, err);
    if (!batch)
        return false;
    while ((bytes = chunk_batch_write(batch, bytes)).len)
        if (!chunk_batch_cut_full(batch, err) || !commit_and_restart(attempt, batch, err))
            return false;
    return true;
}

void attempt_add_digest(struct attempt *attempt, struct hasher *sha256) {
    upload_pipeline_add_digest(&attempt->pipeline, sha256);
}

bool attempt_receive(struct attempt *attempt, struct slice bytes, struct error *err) {
    return upload_pipeline_receive(&attempt->pipeline, bytes, err);
}

bool attempt_end_receiving(struct attempt *attempt, struct checksum *md5, struct error *err) {
    return upload_pipeline_end(&attempt->pipeline, md5, err);
}

bool attempt_reference(struct attempt *attempt, const struct chunkref *ref, struct error *err) {
    struct chunk_batch *batch = open_batch(attempt, err);
    return batch && (chunk_batch_reference(batch, ref) || commit_and_restart(attempt, batch, err));
}

bool attempt_finish(struct attempt *attempt, publish_attempt_fn *publish, void *context,
                    struct error *err) {
    struct chunk_batch *batch = open_batch(attempt, err);
    if (!batch)
        return false;
    attempt->publish = publish;
    attempt->publish_context = context;
    attempt->is_inline = !attempt->target.part && !attempt->has_marker && !batch->chunks->len &&
                         batch->filled <= INLINE_BYTES_MAX;
    if (!attempt->is_inline)
        chunk_batch_cut(batch, true);
    if (!commit_batch(attempt, batch, err))
        return false;
    attempt->may_have_marker = false;
    return true;
}

/* Hands the attempt's references to the releaser. If the last batch did commit after all, the
 * marker is gone and this does nothing. If that commit is still in flight, either it or this
 * transaction fails its check of the marker. */
static bool decide_abandon(struct decision *decision, void *context, struct error *err) {
    const struct attempt *attempt = context;
    bool is_staging;
    if (!read_is_staging(decision, attempt, &is_staging, err))
        return false;
    if (is_staging)
        release_later(decision, attempt->scope, MARKER_RELEASING);
    return true;
}

void attempt_close(struct attempt *attempt) {
    if (!attempt)
        return;
    upload_pipeline_close(&attempt->pipeline);
    struct error err;
    if (attempt->may_have_marker &&
        !cluster_transact(attempt->objects->cluster, decide_abandon, attempt, &err))
        log_warning("a failed upload is left for the orphan grace: %s", err.cause);
    pin_release(&attempt->pin);
    arena_release(&attempt->arena);
    g_free(attempt);
}
