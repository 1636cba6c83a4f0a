#include "src/object/write/upload_pipeline.h"

#include "src/base/thread/thread.h"
#include "src/pack/record_batch.h"

void intake_init(struct intake *intake, struct copies *copies, const struct stage_plan *plan,
                 commit_stage_fn *commit, void *context) {
    *intake = (struct intake){copies, plan, commit, context, .spool = spool_new(plan->budget)};
    md5_stream_start(&intake->md5);
}

static struct intake_slot *next_slot(struct intake *intake) {
    return &intake->slots[intake->passed_batches % INTAKE_STAGES];
}

struct stage *intake_last_stage(struct intake *intake) {
    return &next_slot(intake)->stage;
}

static bool has_no_failure(struct intake *intake, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    if (intake->has_failed)
        *err = intake->failure;
    return !intake->has_failed;
}

static void await_turn(struct intake *intake, uint64_t batch) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    while (intake->ended_batches < batch)
        g_cond_wait(&intake->turn, &intake->lock);
}

/* `failure` is NULL if the batch has committed. */
static void end_turn(struct intake *intake, const struct error *failure) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&intake->lock);
    if (failure)
        intake->failure = *failure;
    intake->has_failed |= failure != NULL;
    intake->ended_batches++;
    g_cond_broadcast(&intake->turn);
}

/* It gives the memory back itself, since the client may not send another byte for long. */
static void *store_batch(void *data) {
    struct intake_slot *slot = data;
    struct intake *intake = slot->intake;
    struct error err;
    bool is_anchored = stage_anchor(&slot->stage, intake->copies, &err);
    await_turn(intake, slot->batch);
    bool committed = has_no_failure(intake, &err) && is_anchored &&
                     intake->commit(intake->context, &slot->stage, &err);
    end_turn(intake, committed ? NULL : &err);
    md5_stream_await_bytes(&intake->md5, slot->digested);
    stage_close(&slot->stage);
    return NULL;
}

static void await_slot(struct intake_slot *slot) {
    if (slot->thread)
        g_thread_join(g_steal_pointer(&slot->thread));
}

static void await_all_slots(struct intake *intake) {
    for (size_t i = 0; i < INTAKE_STAGES; i++)
        await_slot(&intake->slots[i]);
}

void intake_close(struct intake *intake) {
    await_all_slots(intake);
    md5_stream_release(&intake->md5);
    for (size_t i = 0; i < INTAKE_STAGES; i++)
        stage_close(&intake->slots[i].stage);
    spool_free(intake->spool);
}

static bool stage_spooled_bytes(struct intake *intake, struct intake_slot *slot,
                                struct error *err) {
    if (!stage_open_full(&slot->stage, intake->plan, intake->spool, intake->cut_bytes, err))
        return false;
    slot->digested = slice_skip(stage_bytes(&slot->stage), intake->carried_bytes);
    md5_stream_add(&intake->md5, slot->digested);
    return true;
}

/* Smaller while many uploads run, and for a slow one, so that more can be stored at once. */
static size_t batch_bytes(struct intake *intake) {
    if (!intake->batch_bytes)
        intake->batch_bytes =
            budget_has_room(intake->plan->budget) ? PARCEL_FULL_BYTES : TIGHT_BATCH_BYTES;
    return spool_is_on_disk(intake->spool) ? TIGHT_BATCH_BYTES : intake->batch_bytes;
}

static bool spool_bytes(struct intake *intake, struct slice bytes, struct error *err) {
    uint64_t expected_bytes = intake->plan->expected_bytes - intake->cut_bytes;
    return spool_append(intake->spool, bytes, MIN(batch_bytes(intake), expected_bytes), err);
}

/* The bytes after the last cut begin the next batch, so no cut depends on where a batch ends. */
static bool pass_batch_on(struct intake *intake, struct error *err) {
    struct intake_slot *slot = next_slot(intake);
    struct stage *stage = &slot->stage;
    if (!stage_spooled_bytes(intake, slot, err) || !stage_cut_full(stage, err))
        return false;
    bool overlaps = budget_is_plentiful(intake->plan->budget);
    intake->batch_bytes = 0;
    intake->cut_bytes += stage->cut;
    intake->carried_bytes = stage->filled - stage->cut;
    if (!spool_bytes(intake, slice_skip(stage_bytes(stage), stage->cut), err))
        return false;
    slot->intake = intake;
    slot->batch = intake->passed_batches++;
    if (overlaps)
        slot->thread = thread_try_start("batch", store_batch, slot);
    if (!slot->thread)
        store_batch(slot);
    await_slot(next_slot(intake));
    return has_no_failure(intake, err);
}

bool intake_receive(struct intake *intake, struct slice bytes, struct error *err) {
    while (bytes.len) {
        size_t full_bytes = batch_bytes(intake);
        struct slice piece =
            slice_head(bytes, full_bytes - MIN(spool_size(intake->spool), full_bytes));
        if (piece.len ? !spool_bytes(intake, piece, err) : !pass_batch_on(intake, err))
            return false;
        bytes = slice_skip(bytes, piece.len);
    }
    return true;
}

bool intake_end(struct intake *intake, struct checksum *md5, struct error *err) {
    struct stage *stage = intake_last_stage(intake);
    if (!stage_spooled_bytes(intake, next_slot(intake), err))
        return false;
    /* While it waits for the disk, other uploads come to share the lanes of its MD5. */
    if (stage->filled >= MD5_SHARED_BYTES_MIN) {
        stage_cut(stage, true);
        if (!stage_anchor(stage, intake->copies, err))
            return false;
    }
    *md5 = md5_stream_finish(&intake->md5);
    await_all_slots(intake);
    return has_no_failure(intake, err);
}
