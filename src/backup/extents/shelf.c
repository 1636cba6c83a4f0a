#include "src/backup/extents/shelf.h"

#include <inttypes.h>

#include "keys/schema/hlc.h"
#include "raft/state/rows.h"
#include "src/backup/extents/adoption.h"
#include "src/backup/extents/extent_list.h"
#include "src/backup/extents/stack_import.h"
#include "src/backup/extents/tally.h"
#include "src/base/clock.h"
#include "src/base/io/file_tree.h"
#include "src/base/log.h"
#include "src/base/progress_bar.h"
#include "src/repack/rewrite.h"

#define SCRATCH_FOLDER "scratch"

enum {
    NODE_ID = 1,
    NOTES_BUFFER_BYTES = 4 * MIB,
    PAGE = 1024,
};

bool shelf_remove_scratch(const char *archive_path, struct error *err) {
    g_autofree char *scratch = g_build_filename(archive_path, SCRATCH_FOLDER, NULL);
    return file_tree_delete(scratch, err);
}

static bool create_store(const char *scratch, const char *name, struct store **out,
                         struct error *err) {
    g_autofree char *path = g_build_filename(scratch, name, NULL);
    return store_open(path, (struct store_settings){true, NOTES_BUFFER_BYTES}, out, err);
}

/* The clock begins above every stamp, so that a new file sorts as the newest even if the wall clock
 * has gone back. */
static bool create_rows(const char *scratch, const GArray *labels, struct error *err) {
    struct progress progress = {.index = 1, .commit_ts = hlc_of_ms(clock_wall_ms())};
    for (size_t i = 0; i < labels->len; i++)
        progress.commit_ts =
            MAX(progress.commit_ts, g_array_index(labels, struct extent_label, i).written_at_ts);
    struct store *store;
    if (!create_store(scratch, "meta", &store, err))
        return false;
    AUTO_ARENA arena = {0};
    g_autoptr(batch_t) batch = batch_new();
    batch_put(batch, PROGRESS_KEY, progress_encode(&arena, &progress));
    store_write(store, batch);
    store_close(store);
    return true;
}

static bool unlink_file(struct shelf *shelf, uint64_t id, struct error *err) {
    return extent_file_remove(shelf->workshop.replicas.extents, id, err);
}

/* A file goes as soon as a rewrite has emptied it, so that a long rewrite needs little room. */
static void unlink_if_retired(void *shelf, struct slice key, struct row row) {
    struct error err;
    if (!row.value.ptr && family_of(key) == FAMILY_EXTENT &&
        !unlink_file(shelf, key_id(FAMILY_EXTENT, key), &err))
        log_warning("%s", err.cause);
}

static bool adopt_all(struct shelf *shelf, const GArray *labels, struct error *err) {
    for (size_t i = 0; i < labels->len; i++) {
        const struct extent_label *label = &g_array_index(labels, struct extent_label, i);
        struct adoption adoption;
        progress_bar_show("Reading extents", i, labels->len);
        if (!adoption_run(&shelf->workshop, label, &adoption, err))
            return false;
        if (adoption.is_whole)
            continue;
        log_warning("extent " EXTENT_ID_FORMAT " of the backups is damaged", label->id);
        g_array_append_vals(shelf->damaged, label, 1);
        shelf->damaged_chunks += MAX(adoption.damaged_chunks, 1);
    }
    return true;
}

static bool count_stacked(const struct shelf *shelf, uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(workshop_rows(&shelf->workshop), STACKED_CHUNKS_KEY, &arena, &row, err) &&
           number_decode(row.value, out, err);
}

static bool take_stock(struct shelf *shelf, const GArray *labels, struct error *err) {
    struct tally tally;
    uint64_t found;
    shelf->found_bytes = shelf->workshop.replicas.extents->file_bytes;
    if (!tally_take(shelf->workshop.replicas.extents->folder, &tally, err) ||
        !adopt_all(shelf, labels, err) || !shelf_mend(shelf, err) ||
        !count_stacked(shelf, &found, err))
        return false;
    shelf->damaged_chunks = MAX(shelf->damaged_chunks, tally.chunks - MIN(found, tally.chunks));
    shelf->may_lack_chunks = shelf->damaged_chunks || !tally.is_known;
    return true;
}

bool shelf_open(const char *archive_path, struct chunk_store *chunk_store, struct shelf **out,
                struct error *err) {
    struct shelf *shelf = *out = g_new0(struct shelf, 1);
    shelf->archive_path = g_strdup(archive_path);
    shelf->damaged = g_array_new(FALSE, FALSE, sizeof(struct extent_label));
    /* Only extents keep their sketches from one backup to the next. */
    shelf->workshop.job.moves_everything = true;
    g_autofree char *scratch = g_build_filename(archive_path, SCRATCH_FOLDER, NULL);
    g_autofree char *folder = g_build_filename(archive_path, SHELF_FOLDER, NULL);
    if (!folder_create(folder, err) || !folder_create(scratch, err))
        return false;
    /* A backup that was killed may have left names that are not durable yet. */
    folder_sync(archive_path);
    folder_sync(folder);
    g_autoptr(GArray) labels = NULL;
    if (!extent_list_labels(&(struct extent_store){.folder = folder}, &labels, err) ||
        !create_rows(scratch, labels, err) || !create_store(scratch, "notes", &shelf->notes, err))
        return false;
    struct workshop_settings settings = {scratch, folder, NODE_ID, chunk_store, shelf->notes};
    if (!workshop_open(&shelf->workshop, &settings, err))
        return false;
    cluster_watch(shelf->workshop.replicas.cluster,
                  (struct row_watcher){unlink_if_retired, .context = shelf});
    return take_stock(shelf, labels, err);
}

void shelf_close(struct shelf *shelf) {
    if (!shelf)
        return;
    workshop_close(&shelf->workshop);
    store_close(shelf->notes);
    struct error err;
    if (!shelf_remove_scratch(shelf->archive_path, &err))
        log_warning("%s", err.cause);
    g_array_unref(shelf->damaged);
    g_free(shelf->archive_path);
    g_free(shelf);
}

struct note_key {
    char note;
    struct sha256 sha;
};

/* Returns `if_unreadable` if the note cannot be read. */
static bool read_note(struct shelf *shelf, struct note_key key, bool if_unreadable) {
    AUTO_ARENA arena = {0};
    struct slice value;
    struct error ignored;
    if (!snapshot_get(store_latest(shelf->notes), slice_at(&key, sizeof key), &arena, &value,
                      &ignored))
        return if_unreadable;
    return value.ptr != NULL;
}

void shelf_note(struct shelf *shelf, enum shelf_note note, const struct sha256 *shas,
                size_t count) {
    g_autoptr(batch_t) batch = batch_new();
    for (size_t i = 0; i < count; i++) {
        struct note_key key = {(char)note, shas[i]};
        if (!read_note(shelf, key, false))
            batch_put(batch, slice_at(&key, sizeof key), EMPTY_VALUE);
    }
    store_write(shelf->notes, batch);
}

bool shelf_has_note(struct shelf *shelf, enum shelf_note note, const struct sha256 *sha) {
    return read_note(shelf, (struct note_key){(char)note, *sha}, true);
}

bool shelf_mend(struct shelf *shelf, struct error *err) {
    const struct replicas *replicas = &shelf->workshop.replicas;
    struct stack_import import = {&shelf->workshop, replicas->extents, replicas->chunk_store,
                                  .task = "Mending extents"};
    return stack_import_run(&import, shelf->damaged, err);
}

static bool is_surplus_copy(size_t position G_GNUC_UNUSED, const struct indexed_chunk *row,
                            void *context) {
    struct shelf *shelf = context;
    return workshop_has_stacked(&shelf->workshop, &row->sha) &&
           !shelf_has_note(shelf, NOTE_PINNED, &row->sha);
}

bool shelf_drop_copies(struct shelf *shelf, const struct sha256 *shas, size_t count,
                       struct error *err) {
    return chunk_store_unlink(shelf->workshop.replicas.chunk_store, shas, count, is_surplus_copy,
                              shelf, err);
}

bool shelf_drop_all_copies(struct shelf *shelf, struct error *err) {
    g_autofree struct sha256 *shas = g_new(struct sha256, PAGE);
    for (const struct sha256 *after = NULL;; after = &shas[PAGE - 1]) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
        progress_bar_show("Returning space", after ? after->bytes[0] : 0, 256);
        if (!chunk_store_list(shelf->workshop.replicas.chunk_store, after, PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++)
            shas[i] = g_array_index(page, struct indexed_chunk, i).sha;
        if (!shelf_drop_copies(shelf, shas, page->len, err))
            return false;
        if (page->len < PAGE)
            return true;
    }
}

bool shelf_tidy(struct shelf *shelf, struct error *err) {
    struct repack_job *job = &shelf->workshop.job;
    progress_bar_show("Returning space", 0, 0);
    return (chunk_store_clean(job->replicas->chunk_store, &job->stopping, err) ||
            err->code == ERR_DISK_FULL) &&
           (rewrite_wasteful(job, REWRITE_DUE, err) || err->code == ERR_DISK_FULL);
}

static bool kill_unneeded(struct shelf *shelf, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(shelf->workshop.replicas.cluster);
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, FAMILY_COUNT, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct sha256 sha;
        struct count_record count;
        cursor_copy(&(struct cursor){.rest = key_scope(FAMILY_COUNT, key)}, sha.bytes, sizeof sha);
        progress_bar_show("Deleting the rest", sha.bytes[0], 256);
        if (!count_record_decode(row.value, &count, err))
            return false;
        AUTO_TXN txn = {0};
        if (count.home.stack && !shelf_has_note(shelf, NOTE_NEEDED, &sha))
            txn_place(&txn, &sha, count.home.stack, &(struct chunk_home){.is_examined = true});
        if (!workshop_commit(&shelf->workshop, &txn, err))
            return false;
    }
    return scan_status(scan, err);
}

/* No row outlasts the backup to say that a chunk is dead, so even a single one is removed now. */
bool shelf_sweep(struct shelf *shelf, struct error *err) {
    return kill_unneeded(shelf, err) &&
           rewrite_wasteful(&shelf->workshop.job, REWRITE_ALL_DEAD, err);
}

bool shelf_settle(struct shelf *shelf, struct error *err) {
    for (size_t i = 0; i < shelf->damaged->len; i++)
        if (!unlink_file(shelf, g_array_index(shelf->damaged, struct extent_label, i).id, err))
            return false;
    uint64_t chunks;
    return count_stacked(shelf, &chunks, err) &&
           tally_write(shelf->workshop.replicas.extents->folder, chunks, err);
}
