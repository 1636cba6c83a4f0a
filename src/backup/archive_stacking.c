#include "src/backup/archive_stacking.h"

#include "keys/records/backlog_record.h"
#include "raft/state/rows.h"
#include "src/base/log.h"
#include "src/base/progress_bar.h"

enum {
    /* A job ends once this much waits in the packs. That bounds the spare room that it needs. */
    JOB_BYTES = 256 * MIB,
    BATCH_RUNS = 64,
    BATCH_CHUNKS = 256,
};

static bool pin_run(const struct run *run, void *extents, struct error *err G_GNUC_UNUSED) {
    struct sha256 shas[RUN_CHUNKS_MAX];
    progress_bar_show("Finding what must stay in packs", 0, 0);
    for (size_t i = 0; i < run->count; i++)
        shas[i] = run->chunks[i].sha;
    archive_extents_note(extents, NOTE_PINNED, shas, run->count);
    return true;
}

static bool pin_backup(const struct archive *archive, const struct backup *backup,
                       struct error *err) {
    archive_extents_note(archive->extents, NOTE_PINNED, (struct sha256 *)backup->state->data,
                         backup->state->len);
    return backup->format >= FORMAT_2 ||
           archive_read_runs(archive, backup, pin_run, archive->extents, err);
}

bool archive_stacking_begin(struct archive *archive, const struct catalog *catalog,
                            const struct backup *newest, struct error *err) {
    g_autofree char *folder = g_build_filename(archive->path, ARCHIVE_EXTENTS_FOLDER, NULL);
    bool has_extents = newest->format >= FORMAT_2 || g_file_test(folder, G_FILE_TEST_EXISTS);
    for (size_t i = 0; i < catalog->count; i++)
        has_extents |= catalog->entries[i].format >= FORMAT_2;
    if (!has_extents)
        return true;
    if (!archive_extents_open(archive->path, archive->chunk_store, &archive->extents, err))
        return error_wrap(err, "cannot back up to %s", archive->path);
    for (size_t i = 0; i < catalog->count; i++) {
        AUTO_BACKUP backup = {0};
        /* A damaged backup loses nothing more by this. One that only cannot be read tonight may. */
        if (!archive_load(archive, catalog->entries[i].id, &backup, err))
            archive->extents->pins_everything |= err->code != ERR_CORRUPT;
        else if (!pin_backup(archive, &backup, err) && err->code != ERR_CORRUPT)
            return false;
    }
    return pin_backup(archive, newest, err);
}

/* Where a run comes in the order of stacking. The ids of uploads sort by time. */
struct run_key {
    char note;
    char generation[8];
    struct upload_id upload;
    char part[2];
    char attempt[8];
    char offset[8];
};

struct stacking {
    struct archive_extents *extents;
    struct chunk_transfer transfer;
    uint64_t total_bytes; /* Of the runs that wait. */
    uint64_t done_bytes;
    bool is_disk_full;
    /* The next runs, whose chunks are fetched together. All are of one bucket. */
    size_t run_count;
    size_t chunk_count;
    struct run runs[BATCH_RUNS];
    struct upload_id uploads[BATCH_RUNS];
    /* The job. */
    uint64_t generation;
    struct plan *plan;
    struct upload_id last_upload;
    uint64_t job_bytes;
};

static void stacking_free(struct stacking *work) {
    g_clear_pointer(&work->plan, plan_free);
    g_free(work);
}

typedef struct stacking stacking_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stacking_t, stacking_free)

static bool must_stack(struct archive_extents *extents, const struct chunkref *ref) {
    return ref->encoding == ENCODING_PLAIN &&
           !offline_repack_has_stacked(&extents->repack, &ref->sha) &&
           !archive_extents_has_note(extents, NOTE_PINNED, &ref->sha);
}

static bool list_if_unstacked(struct slice key, struct slice stored, void *context,
                              struct error *err) {
    struct stacking *work = context;
    if (family_of(key) != FAMILY_CHUNKREF)
        return true;
    progress_bar_show("Reading the metadata", 0, 0);
    AUTO_ARENA arena = {0};
    struct slice value = row_decode(stored).value;
    struct scope scope = scope_parse(&arena, key_scope(FAMILY_CHUNKREF, key));
    struct run run;
    if (!run_decode(value, &run, err))
        return false;
    bool is_small = scope.part == 0 && scope.offset == 0 && run_size(&run) < REPACK_BYTES_MIN;
    bool has_work = false;
    for (size_t i = 0; i < run.count && !is_small && !has_work; i++)
        has_work = must_stack(work->extents, &run.chunks[i]);
    if (!has_work)
        return true;
    struct run_key order = {NOTE_RUN, .upload = scope.upload};
    codec_store(order.generation, scope.generation, sizeof order.generation);
    codec_store(order.part, scope.part, sizeof order.part);
    codec_store(order.attempt, scope.attempt, sizeof order.attempt);
    codec_store(order.offset, scope.offset, sizeof order.offset);
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, slice_at(&order, sizeof order), value);
    store_write(work->extents->notes, batch);
    work->total_bytes += run_size(&run);
    return true;
}

static bool drop_copies(struct archive_extents *extents, const struct plan *plan,
                        struct error *err) {
    const GPtrArray *stacks = plan_stacks(plan);
    for (size_t i = 0; i < stacks->len; i++) {
        const GPtrArray *chunks = ((struct planned_stack *)stacks->pdata[i])->chunks;
        struct sha256 shas[STACK_CHUNKS_MAX];
        size_t count = MIN(chunks->len, G_N_ELEMENTS(shas));
        for (size_t k = 0; k < count; k++)
            shas[k] = ((struct planned_chunk *)chunks->pdata[k])->sha;
        if (count && !archive_extents_drop_copies(extents, shas, count, err))
            return false;
    }
    return true;
}

/* A backup is whole without being stacked, so a lack of room for that does not fail it. */
static bool finish_job(struct stacking *work, struct error *err) {
    g_autoptr(plan_t) plan = g_steal_pointer(&work->plan);
    if (!plan)
        return true;
    progress_bar_show("Stacking chunks", work->done_bytes, work->total_bytes);
    if (!repack_job_carry_out(&work->extents->repack.job, plan, work->generation, err)) {
        if (err->code != ERR_DISK_FULL)
            return false;
        log_warning("some chunks stay in packs until the next backup: %s", err->cause);
        work->is_disk_full = true;
    }
    /* Until the damaged files are mended, a restore needs these copies to decode their layers. */
    return work->extents->damaged->len || drop_copies(work->extents, plan, err);
}

/* The plan takes the chunks that have a count, and are not marked as examined. */
static bool add_counts(struct stacking *work, const struct run *run, struct error *err) {
    const struct offline_repack *repack = &work->extents->repack;
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    for (const struct chunkref *ref = run->chunks; ref < run->chunks + run->count; ref++) {
        bool is_present;
        if (!rows_read_count(offline_repack_rows(repack), &ref->sha, &(struct count_record){0},
                             &is_present, err))
            return false;
        if (is_present || !must_stack(work->extents, ref))
            continue;
        txn_set(&txn, key_count(&arena, &ref->sha),
                count_record_encode(&arena, &(struct count_record){.count = 1}));
        work->job_bytes += ref->size;
    }
    return offline_repack_commit(repack, &txn, err);
}

static bool plan_run(struct stacking *work, const struct run *run, struct upload_id upload,
                     struct error *err) {
    if (!work->plan) {
        work->plan = plan_new(&work->extents->repack.replicas, work->generation);
        plan_begin_version(work->plan);
    } else if (memcmp(&upload, &work->last_upload, sizeof upload) != 0) {
        plan_begin_version(work->plan);
    }
    work->last_upload = upload;
    work->done_bytes += run_size(run);
    progress_bar_show("Copying chunks", work->done_bytes, work->total_bytes);
    return add_counts(work, run, err) && plan_add_run(work->plan, run, err);
}

static bool flush_runs(struct stacking *work, struct error *err) {
    if (!chunk_transfer_runs(&work->transfer, work->runs, work->run_count, err))
        return false;
    for (size_t i = 0; i < work->run_count; i++)
        if (!plan_run(work, &work->runs[i], work->uploads[i], err))
            return false;
    work->run_count = 0;
    work->chunk_count = 0;
    if (!work->plan || (work->job_bytes < JOB_BYTES && !plan_is_full(work->plan)))
        return true;
    work->job_bytes = 0;
    return finish_job(work, err) && archive_extents_tidy(work->extents, err);
}

static bool add_run(struct stacking *work, const struct run_key *key, struct slice value,
                    struct error *err) {
    struct cursor field = {.rest = slice_at(key->generation, sizeof key->generation)};
    uint64_t generation = cursor_fixed(&field, sizeof key->generation);
    if (generation != work->generation && (!flush_runs(work, err) || !finish_job(work, err)))
        return false;
    work->generation = generation;
    if (!run_decode(value, &work->runs[work->run_count], err))
        return false;
    work->chunk_count += work->runs[work->run_count].count;
    work->uploads[work->run_count++] = key->upload;
    return (work->run_count < BATCH_RUNS && work->chunk_count < BATCH_CHUNKS) ||
           flush_runs(work, err);
}

/* Removes the runs from the list as it goes. */
static bool stack_listed(struct stacking *work, struct error *err) {
    struct store *notes = work->extents->notes;
    static const char bounds[] = {NOTE_RUN, NOTE_RUN + 1};
    g_autoptr(snapshot_t) snapshot = store_snapshot(notes);
    g_autoptr(scan_t) scan = scan_open(snapshot, slice_at(bounds, 1), slice_at(bounds + 1, 1));
    for (struct slice key, value; scan_next(scan, &key, &value);) {
        g_assert(key.len == sizeof(struct run_key));
        g_autoptr(batch_t) batch = batch_new();
        batch_delete(batch, key, value.len);
        store_write(notes, batch);
        if (!work->is_disk_full && !add_run(work, (const struct run_key *)key.ptr, value, err))
            return false;
    }
    return scan_status(scan, err) &&
           (work->is_disk_full || (flush_runs(work, err) && finish_job(work, err)));
}

bool archive_stacking_run(const struct archive *archive, const struct backup *backup,
                          struct chunk_transfer *source, struct error *err) {
    if (backup->format < FORMAT_2)
        return true;
    g_autoptr(stacking_t) work = g_new0(struct stacking, 1);
    work->extents = archive->extents;
    work->transfer = chunk_transfer_like(source, &archive->extents->repack);
    bool succeeded =
        archive_read_rows(archive, backup, list_if_unstacked, work, err) && stack_listed(work, err);
    source->copied_bytes += work->transfer.copied_bytes;
    return succeeded;
}

bool archive_stacking_end(const struct archive *archive, struct error *err) {
    return !archive->extents || (archive_extents_drop_all_copies(archive->extents, err) &&
                                 archive_extents_tidy(archive->extents, err));
}
