#include "src/object/write/upload_pipeline.h"

#include "src/base/thread/thread.h"
#include "src/pack/record_batch.h"

void upload_pipeline_init(struct upload_pipeline *pipeline, struct replicas *replicas,
                          const struct chunk_batch_plan *plan, commit_batch_fn *commit,
                          void *context) {
    *pipeline =
        (struct upload_pipeline){replicas, plan, commit, context, .spool = spool_new(plan->budget)};
    md5_stream_start(&pipeline->md5);
}

static struct pipeline_slot *next_slot(struct upload_pipeline *pipeline) {
    return &pipeline->slots[pipeline->passed_batches % PIPELINE_BATCHES];
}

struct chunk_batch *upload_pipeline_last_batch(struct upload_pipeline *pipeline) {
    return &next_slot(pipeline)->chunk_batch;
}

static bool has_no_failure(struct upload_pipeline *pipeline, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    if (pipeline->has_failed)
        *err = pipeline->failure;
    return !pipeline->has_failed;
}

static void await_turn(struct upload_pipeline *pipeline, uint64_t batch) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pipeline->lock);
    while (pipeline->ended_batches < batch)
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

/* It gives the memory back itself, since the client may not send another byte for long. */
static void *store_batch(void *data) {
    struct pipeline_slot *slot = data;
    struct upload_pipeline *pipeline = slot->pipeline;
    struct error err;
    bool is_anchored = chunk_batch_anchor(&slot->chunk_batch, pipeline->replicas, &err);
    await_turn(pipeline, slot->batch);
    bool committed = has_no_failure(pipeline, &err) && is_anchored &&
                     pipeline->commit(pipeline->context, &slot->chunk_batch, &err);
    end_turn(pipeline, committed ? NULL : &err);
    md5_stream_await_bytes(&pipeline->md5, slot->digested);
    chunk_batch_close(&slot->chunk_batch);
    return NULL;
}

static void await_slot(struct pipeline_slot *slot) {
    if (slot->thread)
        g_thread_join(g_steal_pointer(&slot->thread));
}

static void await_all_slots(struct upload_pipeline *pipeline) {
    for (size_t i = 0; i < PIPELINE_BATCHES; i++)
        await_slot(&pipeline->slots[i]);
}

void upload_pipeline_close(struct upload_pipeline *pipeline) {
    await_all_slots(pipeline);
    md5_stream_release(&pipeline->md5);
    for (size_t i = 0; i < PIPELINE_BATCHES; i++)
        chunk_batch_close(&pipeline->slots[i].chunk_batch);
    spool_free(pipeline->spool);
}

static bool chunk_batch_spooled_bytes(struct upload_pipeline *pipeline, struct pipeline_slot *slot,
                                      struct error *err) {
    if (!chunk_batch_open_full(&slot->chunk_batch, pipeline->plan, pipeline->spool,
                               pipeline->cut_bytes, err))
        return false;
    slot->digested = slice_skip(chunk_batch_bytes(&slot->chunk_batch), pipeline->carried_bytes);
    md5_stream_add(&pipeline->md5, slot->digested);
    return true;
}

/* Smaller while many uploads run, and for a slow one, so that more can be stored at once. */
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

/* The bytes after the last cut begin the next batch, so no cut depends on where a batch ends. */
static bool pass_batch_on(struct upload_pipeline *pipeline, struct error *err) {
    struct pipeline_slot *slot = next_slot(pipeline);
    struct chunk_batch *chunk_batch = &slot->chunk_batch;
    if (!chunk_batch_spooled_bytes(pipeline, slot, err) || !chunk_batch_cut_full(chunk_batch, err))
        return false;
    bool overlaps = budget_is_plentiful(pipeline->plan->budget);
    pipeline->batch_bytes = 0;
    pipeline->cut_bytes += chunk_batch->cut;
    pipeline->carried_bytes = chunk_batch->filled - chunk_batch->cut;
    if (!spool_bytes(pipeline, slice_skip(chunk_batch_bytes(chunk_batch), chunk_batch->cut), err))
        return false;
    slot->pipeline = pipeline;
    slot->batch = pipeline->passed_batches++;
    if (overlaps)
        slot->thread = thread_try_start("batch", store_batch, slot);
    if (!slot->thread)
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
        if (piece.len ? !spool_bytes(pipeline, piece, err) : !pass_batch_on(pipeline, err))
            return false;
        bytes = slice_skip(bytes, piece.len);
    }
    return true;
}

bool upload_pipeline_end(struct upload_pipeline *pipeline, struct checksum *md5,
                         struct error *err) {
    struct chunk_batch *chunk_batch = upload_pipeline_last_batch(pipeline);
    if (!chunk_batch_spooled_bytes(pipeline, next_slot(pipeline), err))
        return false;
    /* While it waits for the disk, other uploads come to share the lanes of its MD5. */
    if (chunk_batch->filled >= MD5_SHARED_BYTES_MIN) {
        chunk_batch_cut(chunk_batch, true);
        if (!chunk_batch_anchor(chunk_batch, pipeline->replicas, err))
            return false;
    }
    *md5 = md5_stream_finish(&pipeline->md5);
    await_all_slots(pipeline);
    return has_no_failure(pipeline, err);
}
