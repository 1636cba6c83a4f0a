#include "src/backup/restore.h"

#include "raft/state/rows.h"
#include "src/backup/extents/extent_list.h"
#include "src/backup/extents/stack_import.h"
#include "src/base/progress_bar.h"
#include "src/object/pause.h"
#include "src/pack/verify.h"

enum {
    WRITE_BUFFER_BYTES = 16 * MIB,
    BATCH_BYTES = 2 * MIB,
    BATCH_REFERENCES = 65536,
};

struct restoring {
    struct store *store;
    struct batch *batch;
    size_t batch_bytes;
    GArray *references; /* A struct sha256 for each reference that is not counted yet. */
    struct progress progress;
};

static void restoring_release(struct restoring *restoring) {
    batch_free(restoring->batch);
    g_array_unref(restoring->references);
    store_close(restoring->store);
}

static void write_batch(struct restoring *restoring) {
    store_write(restoring->store, restoring->batch);
    batch_free(restoring->batch);
    restoring->batch = batch_new();
    restoring->batch_bytes = 0;
}

static bool add_row(struct slice key, struct slice stored, void *context,
                    struct error *err G_GNUC_UNUSED) {
    struct restoring *restoring = context;
    progress_bar_show("Writing the metadata", 0, 0);
    batch_put(restoring->batch, key, stored);
    restoring->batch_bytes += key.len + stored.len;
    if (restoring->batch_bytes >= BATCH_BYTES)
        write_batch(restoring);
    return true;
}

static bool raise_count(struct restoring *restoring, const struct sha256 *sha, uint64_t references,
                        struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice key = key_count(&arena, sha);
    struct row row;
    struct count_record record = {0};
    if (!row_get(store_latest(restoring->store), key, &arena, &row, err) ||
        (row.value.ptr && !count_record_decode(row.value, &record, err)))
        return false;
    record.count += references;
    row = (struct row){count_record_encode(&arena, &record),
                       restoring->progress.index << VERSIONSTAMP_POSITION_BITS};
    batch_put(restoring->batch, key, row_encode(&arena, row));
    return true;
}

static bool count_references(struct restoring *restoring, struct error *err) {
    g_array_sort(restoring->references, sha256_compare);
    const struct sha256 *shas = (struct sha256 *)restoring->references->data;
    for (size_t first = 0, end = 0; first < restoring->references->len; first = end) {
        while (end < restoring->references->len && sha256_equal(&shas[first], &shas[end]))
            end++;
        if (!raise_count(restoring, &shas[first], end - first, err))
            return false;
    }
    g_array_set_size(restoring->references, 0);
    write_batch(restoring);
    return true;
}

static bool add_run(const struct run *run, void *context, struct error *err) {
    struct restoring *restoring = context;
    progress_bar_show("Counting references", 0, 0);
    for (size_t i = 0; i < run->count; i++)
        g_array_append_val(restoring->references, run->chunks[i].sha);
    return restoring->references->len < BATCH_REFERENCES || count_references(restoring, err);
}

static bool restore_metadata(const struct archive *archive, const struct backup *backup,
                             const char *folder, uint64_t *commit_ts, struct error *err) {
    AUTO(restoring_release)
    struct restoring restoring = {.batch = batch_new(),
                                  .references = g_array_new(FALSE, FALSE, sizeof(struct sha256))};
    g_autofree char *path = g_build_filename(folder, "meta", NULL);
    if (!store_open(path, (struct store_settings){true, WRITE_BUFFER_BYTES}, &restoring.store,
                    err) ||
        !archive_read_rows(archive, backup, add_row, &restoring, err))
        return false;
    write_batch(&restoring);
    if (!progress_read(store_latest(restoring.store), &restoring.progress, err))
        return false;
    AUTO_ARENA arena = {0};
    restoring.progress.queue_depth = 0;
    batch_put(restoring.batch, PROGRESS_KEY, progress_encode(&arena, &restoring.progress));
    struct row pause = {EMPTY_VALUE, restoring.progress.index << VERSIONSTAMP_POSITION_BITS};
    batch_put(restoring.batch, PAUSE_KEY, row_encode(&arena, pause));
    *commit_ts = restoring.progress.commit_ts;
    return archive_read_runs(archive, backup, add_run, &restoring, err) &&
           count_references(&restoring, err);
}

static bool read_chunks(struct chunk *chunks, size_t count, struct arena *arena, void *chunk_store,
                        struct error *err) {
    AUTO(stored_chunk_reader_release) struct stored_chunk_reader reader = {0};
    for (size_t i = 0; i < count; i++) {
        struct slice bytes;
        if (!chunk_store_read(chunk_store, &reader, &chunks[i].sha, &bytes, err) &&
            err->code != ERR_CORRUPT)
            return false;
        if (bytes.ptr)
            chunks[i].bytes = arena_copy(arena, bytes);
    }
    return true;
}

/* A store at format level 1 can have no extents. Its chunks normally all lie in packs. */
static bool import_stacks(const struct archive *archive, const struct backup *backup,
                          struct offline_repack *target, struct error *err) {
    g_autofree char *folder = g_build_filename(archive->path, ARCHIVE_EXTENTS_FOLDER, NULL);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS))
        return true;
    struct stack_import import = {target, folder, archive->chunk_store, backup->format < FORMAT_2,
                                  "Copying stacks"};
    g_autoptr(GArray) labels = NULL;
    return extent_list_labels(folder, &labels, err) && stack_import_run(&import, labels, err);
}

static bool restore_chunks(const struct archive *archive, const struct backup *backup,
                           const struct restore_target *target, struct chunk_transfer *transfer,
                           struct error *err) {
    struct offline_repack_settings settings = {target->folder,   NULL,           target->node_id,
                                               transfer->target, target->drives, target->parity};
    chunk_store_set_copies(transfer->target, target->parity + 1);
    AUTO(offline_repack_close) struct offline_repack repack = {0};
    transfer->stacks = &repack;
    bool succeeded = offline_repack_open(&repack, &settings, err) &&
                     import_stacks(archive, backup, &repack, err) &&
                     chunk_transfer_run(archive, backup, transfer, err);
    transfer->stacks = NULL;
    return succeeded;
}

bool restore_stores(const struct archive *archive, const struct backup *backup,
                    const struct restore_target *target, struct chunk_transfer *out,
                    struct error *err) {
    *out = (struct chunk_transfer){.fetch = read_chunks, .context = archive->chunk_store};
    bool succeeded = restore_metadata(archive, backup, target->folder, &out->stamp_ts, err) &&
                     chunk_store_open_on(target->folder, target->drives, true, &out->target, err) &&
                     restore_chunks(archive, backup, target, out, err);
    g_clear_pointer(&out->target, chunk_store_close);
    return succeeded;
}
