#include "src/object/write/upload_pipeline.h"

#include "src/base/thread/thread_pool.h"
#include "src/base/thread/wakeup.h"
#include "src/pack/record_batch.h"

void upload_pipeline_init(struct upload_pipeline *pipeline, struct replicas *replicas,
                          const struct chunk_batch_plan *plan, commit_batch_fn *commit,
                          void *context) {
    *pipeline =
        (struct upload_pipeline){replicas, plan, commit, context, .spool = spool_new(plan->budget)};
    hasher_start(&pipeline->md5, CHECKSUM_MD5);
    hash_stream_start(&pipeline->streams[0], &pipeline->md5);
}

void upload_pipeline_add_digest(struct upload_pipeline *pipeline, struct hasher *sha256) {
    hash_stream_start(&pipeline->streams[1], sha256);
}

static struct pipeline_slot *next_slot(struct upload_pipeline *pipeline) {
    return &pipeline->slots[pipeline->dispatched_batches % PIPELINE_BATCHES];
}

struct chunk_batch *upload_pipeline_last_batch(struct upload_pipeline *pipeline) {
    return &next_slot(pipeline)->batch;
}

static bool has_no_failure(struct upload_pipeline *pipeline, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    if (pipeline->has_failed)
        *err = pipeline->failure;
    return !pipeline->has_failed;
}

static void await_turn(struct upload_pipeline *pipeline, uint64_t sequence) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    while (pipeline->ended_batches < sequence)
        g_cond_wait(&pipeline->turn, &pipeline->lock);
}

/* `failure` is NULL if the batch has committed. */
static void end_turn(struct upload_pipeline *pipeline, const struct error *failure) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    if (failure)
        pipeline->failure = *failure;
    pipeline->has_failed |= failure != NULL;
    pipeline->ended_batches++;
    g_cond_broadcast(&pipeline->turn);
}

/* Anchors and commits one batch. It then frees the batch's memory itself, because the receiving
 * thread may wait a long time for the client's next byte. */
static void store_batch(struct pipeline_slot *slot) {
    struct upload_pipeline *pipeline = slot->pipeline;
    struct error err;
    bool is_anchored = chunk_batch_anchor(&slot->batch, pipeline->replicas, &err);
    await_turn(pipeline, slot->sequence);
    bool committed = has_no_failure(pipeline, &err) && is_anchored &&
                     pipeline->commit(pipeline->context, &slot->batch, &err);
    end_turn(pipeline, committed ? NULL : &err);
    for (size_t i = 0; i < PIPELINE_DIGESTS; i++)
        hash_stream_await_bytes(&pipeline->streams[i], slot->hashed);
    chunk_batch_close(&slot->batch);
}

static void store_on_pool_thread(void *data) {
    struct pipeline_slot *slot = data;
    store_batch(slot);
    sem_post(&slot->stored);
}

static void await_slot(struct pipeline_slot *slot) {
    if (slot->is_running)
        wakeup_await(&slot->stored);
    slot->is_running = false;
}

static void await_all_slots(struct upload_pipeline *pipeline) {
    for (size_t i = 0; i < PIPELINE_BATCHES; i++)
        await_slot(&pipeline->slots[i]);
}

void upload_pipeline_close(struct upload_pipeline *pipeline) {
    await_all_slots(pipeline);
    for (size_t i = 0; i < PIPELINE_DIGESTS; i++)
        hash_stream_release(&pipeline->streams[i]);
    for (size_t i = 0; i < PIPELINE_BATCHES; i++)
        chunk_batch_close(&pipeline->slots[i].batch);
    spool_free(pipeline->spool);
}

static bool open_spooled_batch(struct upload_pipeline *pipeline, struct pipeline_slot *slot,
                               struct error *err) {
    if (!chunk_batch_open_full(&slot->batch, pipeline->plan, pipeline->spool, pipeline->cut_bytes,
                               err))
        return false;
    slot->hashed = slice_skip(chunk_batch_bytes(&slot->batch), pipeline->carried_bytes);
    for (size_t i = 0; i < PIPELINE_DIGESTS; i++)
        hash_stream_add(&pipeline->streams[i], slot->hashed);
    return true;
}

/* Batches are smaller while memory is short, and for a slow upload that was spooled to disk, so
 * that more uploads can be stored at once. */
static size_t batch_bytes(struct upload_pipeline *pipeline) {
    if (!pipeline->batch_bytes)
        pipeline->batch_bytes =
            budget_has_room(pipeline->plan->budget) ? RECORD_BATCH_FULL_BYTES : TIGHT_BATCH_BYTES;
    return spool_is_on_disk(pipeline->spool) ? TIGHT_BATCH_BYTES : pipeline->batch_bytes;
}

static bool spool_bytes(struct upload_pipeline *pipeline, struct slice bytes, struct error *err) {
    uint64_t expected_bytes = pipeline->plan->expected_bytes - pipeline->cut_bytes;
    return spool_append(pipeline->spool, bytes, MIN(batch_bytes(pipeline), expected_bytes), err);
}

/* Stores the spooled bytes as a batch. The bytes after the last cut begin the next batch, so no
 * chunk boundary depends on where a batch ends. */
static bool dispatch_batch(struct upload_pipeline *pipeline, struct error *err) {
    struct pipeline_slot *slot = next_slot(pipeline);
    struct chunk_batch *batch = &slot->batch;
    if (!open_spooled_batch(pipeline, slot, err) || !chunk_batch_cut_full(batch, err))
        return false;
    bool overlaps = budget_is_plentiful(pipeline->plan->budget);
    pipeline->batch_bytes = 0;
    pipeline->cut_bytes += batch->cut;
    pipeline->carried_bytes = batch->filled - batch->cut;
    if (!spool_bytes(pipeline, slice_skip(chunk_batch_bytes(batch), batch->cut), err))
        return false;
    slot->pipeline = pipeline;
    slot->sequence = pipeline->dispatched_batches++;
    sem_init(&slot->stored, 0, 0);
    slot->is_running = overlaps && thread_pool_run(store_on_pool_thread, slot);
    if (!slot->is_running)
        store_batch(slot);
    await_slot(next_slot(pipeline));
    return has_no_failure(pipeline, err);
}

bool upload_pipeline_receive(struct upload_pipeline *pipeline, struct slice bytes,
                             struct error *err) {
    while (bytes.len) {
        size_t full_bytes = batch_bytes(pipeline);
        struct slice piece =
            slice_head(bytes, full_bytes - MIN(spool_size(pipeline->spool), full_bytes));
        if (piece.len ? !spool_bytes(pipeline, piece, err) : !dispatch_batch(pipeline, err))
            return false;
        bytes = slice_skip(bytes, piece.len);
    }
    return true;
}

bool upload_pipeline_end(struct upload_pipeline *pipeline, struct checksum *md5,
                         struct error *err) {
    struct chunk_batch *batch = upload_pipeline_last_batch(pipeline);
    if (!open_spooled_batch(pipeline, next_slot(pipeline), err))
        return false;
    /* Anchor before finishing the MD5. While this upload waits for the disk, other uploads arrive
     * whose MD5s can be computed in the same vector lanes. */
    if (batch->filled >= HASH_SHARED_BYTES_MIN) {
        chunk_batch_cut(batch, true);
        if (!chunk_batch_anchor(batch, pipeline->replicas, err))
            return false;
    }
    for (size_t i = 0; i < PIPELINE_DIGESTS; i++)
        hash_stream_await(&pipeline->streams[i]);
    *md5 = hasher_finish(&pipeline->md5);
    await_all_slots(pipeline);
    return has_no_failure(pipeline, err);
}
