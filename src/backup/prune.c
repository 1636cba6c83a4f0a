#include "src/backup/prune.h"

#include "src/base/progress_bar.h"

enum {
    PAGE = 1024
};

/* Pruning marks and sweeps. A chunk is marked by raising its stamp to `stamp_ts`, which is above
 * every earlier stamp. One that lies in a stack is marked by a note. */
struct marking {
    struct chunk_store *chunk_store;
    uint64_t stamp_ts;
    struct archive_extents *extents;
    const struct offline_repack
        *stacks; /* NULL unless the backup that is being marked may use them. */
};

static bool mark_run(const struct run *run, void *context, struct error *err) {
    const struct marking *marking = context;
    progress_bar_show("Finding what the other backups need", 0, 0);
    struct sha256 shas[RUN_CHUNKS_MAX];
    for (size_t i = 0; i < run->count; i++) {
        shas[i] = run->chunks[i].sha;
        /* If a backup that stays lacks a chunk, a surplus backup may be the last whole copy of that
         * time, so nothing may be deleted. */
        if (!(marking->stacks && offline_repack_has_stacked(marking->stacks, &shas[i])) &&
            !chunk_store_holds(marking->chunk_store, &shas[i]))
            return error_set(err, ERR_CORRUPT, "it lacks chunks, and is among those to keep");
    }
    if (marking->stacks)
        archive_extents_note(marking->extents, NOTE_NEEDED, shas, run->count);
    return chunk_store_touch(marking->chunk_store, shas, run->count, marking->stamp_ts, err);
}

static bool mark_backup(const struct archive *archive, uint64_t id, struct marking *marking,
                        struct error *err) {
    AUTO_BACKUP backup = {0};
    if (!archive_load(archive, id, &backup, err))
        return false;
    marking->stacks = archive_stacks_for(archive, &backup);
    return (chunk_store_touch(marking->chunk_store, (struct sha256 *)backup.state->data,
                              backup.state->len, marking->stamp_ts, err) &&
            archive_read_runs(archive, &backup, mark_run, marking, err)) ||
           error_wrap(err, "backup " BACKUP_ID_FORMAT, id);
}

static bool is_unmarked(size_t position G_GNUC_UNUSED, const struct indexed_chunk *row,
                        void *context) {
    const struct marking *marking = context;
    return row->written_at_ts < marking->stamp_ts;
}

static bool unlink_unmarked(struct marking *marking, struct error *err) {
    g_autofree struct sha256 *shas = g_new(struct sha256, PAGE);
    for (const struct sha256 *after = NULL;; after = &shas[PAGE - 1]) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
        progress_bar_show("Deleting the rest", after ? after->bytes[0] : 0, 256);
        if (!chunk_store_list(marking->chunk_store, after, PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++)
            shas[i] = g_array_index(page, struct indexed_chunk, i).sha;
        if (!chunk_store_unlink(marking->chunk_store, shas, page->len, is_unmarked, marking, err))
            return false;
        if (page->len < PAGE)
            return true;
    }
}

bool prune(const struct archive *archive, const struct catalog *catalog, uint64_t *deleted,
           struct error *err) {
    *deleted = 0;
    if (!catalog_has_surplus(catalog))
        return true;
    struct marking marking = {archive->chunk_store,
                              chunk_store_stats(archive->chunk_store).newest_ts + 1,
                              .extents = archive->extents};
    for (size_t i = 0; i < catalog->count; i++)
        if (!catalog->entries[i].is_surplus &&
            !mark_backup(archive, catalog->entries[i].id, &marking, err))
            return false;
    for (size_t i = 0; i < catalog->count; i++) {
        if (!catalog->entries[i].is_surplus)
            continue;
        if (!archive_forget(archive, catalog->entries[i].id, err))
            return false;
        (*deleted)++;
    }
    atomic_bool is_stopping = false;
    /* A deleted backup may hold secrets from before they were sealed, so no remains may stay. */
    return unlink_unmarked(&marking, err) &&
           chunk_store_purge(archive->chunk_store, &is_stopping, err) &&
           (!archive->extents || archive_extents_sweep(archive->extents, err));
}
