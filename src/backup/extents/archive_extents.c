#include "src/backup/extents/archive_extents.h"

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

bool archive_extents_remove_scratch(const char *archive_path, struct error *err) {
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

static bool unlink_file(struct archive_extents *extents, uint64_t id, struct error *err) {
    return extent_file_remove(drive_set_built_in(extents->repack.replicas.drives), id, err);
}

/* A file goes as soon as a rewrite has emptied it, so that a long rewrite needs little room. */
static void unlink_if_retired(void *extents, struct slice key, struct row row) {
    struct error err;
    if (!row.value.ptr && family_of(key) == FAMILY_EXTENT &&
        !unlink_file(extents, key_id(FAMILY_EXTENT, key), &err))
        log_warning("%s", err.cause);
}

static bool adopt_all(struct archive_extents *extents, const GArray *labels, struct error *err) {
    for (size_t i = 0; i < labels->len; i++) {
        const struct extent_label *label = &g_array_index(labels, struct extent_label, i);
        struct adoption adoption;
        progress_bar_show("Reading extents", i, labels->len);
        if (!adoption_run(&extents->repack, label, &adoption, err))
            return false;
        if (adoption.is_whole)
            continue;
        log_warning("extent " EXTENT_ID_FORMAT " of the backups is damaged", label->id);
        g_array_append_vals(extents->damaged, label, 1);
        extents->damaged_chunks += MAX(adoption.damaged_chunks, 1);
    }
    return true;
}

static bool count_stacked(const struct archive_extents *extents, uint64_t *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(offline_repack_rows(&extents->repack), STACKED_CHUNKS_KEY, &arena, &row, err) &&
           number_decode(row.value, out, err);
}

static bool take_stock(struct archive_extents *extents, const GArray *labels, struct error *err) {
    struct tally tally;
    uint64_t found;
    extents->found_bytes = extent_store_bytes(extents->repack.replicas.extents);
    if (!tally_take(offline_repack_folder(&extents->repack), &tally, err) ||
        !adopt_all(extents, labels, err) || !archive_extents_mend(extents, err) ||
        !count_stacked(extents, &found, err))
        return false;
    extents->damaged_chunks = MAX(extents->damaged_chunks, tally.chunks - MIN(found, tally.chunks));
    extents->may_lack_chunks = extents->damaged_chunks || !tally.is_known;
    extents->known_suspects = extents->repack.replicas.repair_requests;
    return true;
}

bool archive_extents_open(const char *archive_path, struct chunk_store *chunk_store,
                          struct archive_extents **out, struct error *err) {
    struct archive_extents *extents = *out = g_new0(struct archive_extents, 1);
    extents->archive_path = g_strdup(archive_path);
    extents->damaged = g_array_new(FALSE, FALSE, sizeof(struct extent_label));
    /* Only extents keep their sketches from one backup to the next. */
    extents->repack.job.moves_everything = true;
    g_autofree char *scratch = g_build_filename(archive_path, SCRATCH_FOLDER, NULL);
    g_autofree char *folder = g_build_filename(archive_path, ARCHIVE_EXTENTS_FOLDER, NULL);
    if (!folder_create(folder, err) || !folder_create(scratch, err))
        return false;
    /* A backup that was killed may have left names that are not durable yet. */
    folder_sync(archive_path);
    folder_sync(folder);
    g_autoptr(GArray) labels = NULL;
    if (!extent_list_labels(folder, &labels, err) || !create_rows(scratch, labels, err) ||
        !create_store(scratch, "notes", &extents->notes, err))
        return false;
    struct offline_repack_settings settings = {scratch, folder, NODE_ID,
                                               .chunk_store = chunk_store};
    if (!offline_repack_open(&extents->repack, &settings, err))
        return false;
    cluster_watch(extents->repack.replicas.cluster,
                  (struct row_watcher){unlink_if_retired, .context = extents});
    return take_stock(extents, labels, err);
}

void archive_extents_close(struct archive_extents *extents) {
    if (!extents)
        return;
    offline_repack_close(&extents->repack);
    store_close(extents->notes);
    struct error err;
    if (!archive_extents_remove_scratch(extents->archive_path, &err))
        log_warning("%s", err.cause);
    g_array_unref(extents->damaged);
    g_free(extents->archive_path);
    g_free(extents);
}

struct note_key {
    char note;
    struct sha256 sha;
};

/* Returns `if_unreadable` if the note cannot be read. */
static bool read_note(struct archive_extents *extents, struct note_key key, bool if_unreadable) {
    AUTO_ARENA arena = {0};
    struct slice value;
    struct error ignored;
    if (!snapshot_get(store_latest(extents->notes), slice_at(&key, sizeof key), &arena, &value,
                      &ignored))
        return if_unreadable;
    return value.ptr != NULL;
}

void archive_extents_note(struct archive_extents *extents, enum chunk_note note,
                          const struct sha256 *shas, size_t count) {
    g_autoptr(batch_t) batch = batch_new();
    for (size_t i = 0; i < count; i++) {
        struct note_key key = {(char)note, shas[i]};
        if (!read_note(extents, key, false))
            batch_put(batch, slice_at(&key, sizeof key), EMPTY_VALUE);
    }
    store_write(extents->notes, batch);
}

bool archive_extents_has_note(struct archive_extents *extents, enum chunk_note note,
                              const struct sha256 *sha) {
    return read_note(extents, (struct note_key){(char)note, *sha}, true);
}

bool archive_extents_has_new_damage(const struct archive_extents *extents) {
    return extents->repack.replicas.repair_requests > extents->known_suspects;
}

bool archive_extents_mend(struct archive_extents *extents, struct error *err) {
    const struct replicas *replicas = &extents->repack.replicas;
    struct stack_import import = {&extents->repack, offline_repack_folder(&extents->repack),
                                  replicas->chunk_store, .task = "Mending extents"};
    return stack_import_run(&import, extents->damaged, err) || err->code == ERR_DISK_FULL;
}

static bool is_surplus_copy(size_t position G_GNUC_UNUSED, const struct indexed_chunk *row,
                            void *context) {
    struct archive_extents *extents = context;
    return !extents->pins_everything && offline_repack_has_stacked(&extents->repack, &row->sha) &&
           !archive_extents_has_note(extents, NOTE_PINNED, &row->sha);
}

bool archive_extents_drop_copies(struct archive_extents *extents, const struct sha256 *shas,
                                 size_t count, struct error *err) {
    return chunk_store_unlink(extents->repack.replicas.chunk_store, shas, count, is_surplus_copy,
                              extents, err);
}

bool archive_extents_drop_all_copies(struct archive_extents *extents, struct error *err) {
    g_autofree struct sha256 *shas = g_new(struct sha256, PAGE);
    for (const struct sha256 *after = NULL;; after = &shas[PAGE - 1]) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
        progress_bar_show("Returning space", after ? after->bytes[0] : 0, 256);
        if (!chunk_store_list(extents->repack.replicas.chunk_store, after, PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++)
            shas[i] = g_array_index(page, struct indexed_chunk, i).sha;
        if (!archive_extents_drop_copies(extents, shas, page->len, err))
            return false;
        if (page->len < PAGE)
            return true;
    }
}

bool archive_extents_tidy(struct archive_extents *extents, struct error *err) {
    struct repack_job *job = &extents->repack.job;
    progress_bar_show("Returning space", 0, 0);
    return (chunk_store_clean(job->replicas->chunk_store, &job->stopping, err) ||
            err->code == ERR_DISK_FULL) &&
           (rewrite_wasteful(job, REWRITE_DUE, err) || err->code == ERR_DISK_FULL);
}

static bool kill_unneeded(struct archive_extents *extents, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(extents->repack.replicas.cluster);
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
        if (count.home.stack && !archive_extents_has_note(extents, NOTE_NEEDED, &sha))
            txn_place(&txn, &sha, count.home.stack, &(struct chunk_home){.is_examined = true});
        if (!offline_repack_commit(&extents->repack, &txn, err))
            return false;
    }
    return scan_status(scan, err);
}

/* No row outlasts the backup to say that a chunk is dead, so even a single one is removed now. */
bool archive_extents_sweep(struct archive_extents *extents, struct error *err) {
    return kill_unneeded(extents, err) &&
           rewrite_wasteful(&extents->repack.job, REWRITE_ALL_DEAD, err);
}

bool archive_extents_settle(struct archive_extents *extents, struct error *err) {
    for (size_t i = 0; i < extents->damaged->len; i++)
        if (!unlink_file(extents, g_array_index(extents->damaged, struct extent_label, i).id, err))
            return false;
    uint64_t chunks;
    return count_stacked(extents, &chunks, err) &&
           tally_write(offline_repack_folder(&extents->repack), chunks, err);
}
