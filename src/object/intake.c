#include "src/object/intake.h"

void intake_init(struct intake *intake, struct copies *copies, commit_stage_fn *commit,
                 void *context) {
    *intake = (struct intake){copies, commit, context, .slot_count = 1};
    md5_stream_start(&intake->md5);
}

static struct intake_slot *filling_slot(struct intake *intake) {
    return &intake->slots[intake->passed_batches % intake->slot_count];
}

struct stage *intake_filling(struct intake *intake) {
    return &filling_slot(intake)->stage;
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

static void *store_batch(void *data) {
    struct intake_slot *slot = data;
    struct intake *intake = slot->intake;
    struct error err;
    bool is_anchored = stage_anchor(&slot->stage, intake->copies, &err);
    await_turn(intake, slot->batch);
    bool committed = has_no_failure(intake, &err) && is_anchored &&
                     intake->commit(intake->context, &slot->stage, &err);
    end_turn(intake, committed ? NULL : &err);
    return NULL;
}

static void await_slot(struct intake_slot *slot) {
    if (slot->thread)
        g_thread_join(g_steal_pointer(&slot->thread));
}

static void await_all_slots(struct intake *intake) {
    for (size_t i = 0; i < intake->slot_count; i++)
        await_slot(&intake->slots[i]);
}

void intake_close(struct intake *intake) {
    await_all_slots(intake);
    md5_stream_release(&intake->md5);
    for (size_t i = 0; i < intake->slot_count; i++)
        stage_close(&intake->slots[i].stage);
}

/* Afterwards the stream is done with the other stages. */
static void digest(struct intake *intake) {
    const struct stage *stage = intake_filling(intake);
    md5_stream_add(&intake->md5, slice_skip(stage_bytes(stage), intake->digested));
}

static void open_more_slots(struct intake *intake) {
    while (intake->slot_count < INTAKE_STAGES &&
           stage_open_twin(&intake->slots[intake->slot_count].stage, &intake->slots[0].stage))
        intake->slot_count++;
}

static bool pass_full_stage_on(struct intake *intake, struct error *err) {
    struct intake_slot *full = filling_slot(intake);
    digest(intake);
    if (!stage_cut_full(&full->stage, err))
        return false;
    if (intake->passed_batches == 0)
        open_more_slots(intake);
    full->intake = intake;
    full->batch = intake->passed_batches++;
    struct intake_slot *next = filling_slot(intake);
    if (next != full)
        full->thread = g_thread_try_new("batch", store_batch, full, NULL);
    if (!full->thread)
        store_batch(full);
    if (next == full)
        md5_stream_await(&intake->md5);
    await_slot(next);
    stage_restart(&next->stage, &full->stage);
    intake->digested = next->stage.filled;
    return has_no_failure(intake, err);
}

bool intake_receive(struct intake *intake, struct slice bytes, struct error *err) {
    while ((bytes = stage_write(intake_filling(intake), bytes)).len)
        if (!pass_full_stage_on(intake, err))
            return false;
    return true;
}

bool intake_end(struct intake *intake, struct checksum *md5, struct error *err) {
    struct stage *stage = intake_filling(intake);
    digest(intake);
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
