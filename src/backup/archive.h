/* archive.h manages an archive, which is a folder of backups. It keeps chunks in packs and in
 * extents, as a node does, and two small files for each backup: its record (record.h) and its
 * origin (origin.h). A label file names the lineage of the cluster.
 *
 * Invariants: A backup's record is written last, once all its chunks are synced. So a backup that
 * was cut short does not exist, and the next one reuses its chunks. An archive holds only the
 * backups of one cluster, and of the clusters restored from it.
 *
 * Threads: One thread at a time may use an archive. Between processes, a lock on the folder admits
 * one writer or many readers. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/backup/extents/archive_extents.h"
#include "src/backup/origin.h"
#include "src/backup/record.h"
#include "src/backup/state.h"
#include "src/pack/chunk_store.h"

/* A zeroed archive is closed. */
struct archive {
    const char *path;
    int lock_fd;
    uint64_t lineage; /* 0 after archive_open if damage has made it unreadable. */
    struct chunk_store
        /* The caller opens this with archive_chunks.h, since it may want to read a mirror of the
         * folder. */
        *chunk_store;
    struct archive_extents *extents; /* NULL unless archive_stacking.h has opened it. */
};

/* Turns an empty folder into an archive, and rewrites a damaged label. Call archive_close after
 * either way of opening, even if it fails. */
MUST_USE bool archive_open_to_write(struct archive *archive, const char *path, uint64_t lineage,
                                    struct error *err);
MUST_USE bool archive_open(struct archive *archive, const char *path, struct error *err);
void archive_close(struct archive *archive);

/* Returns the rows of the extents, or NULL if this backup must not rely on any. */
const struct offline_repack *archive_stacks_for(const struct archive *archive,
                                                const struct backup *backup);
/* Returns the bytes of the chunks in packs, and of the extents. */
uint64_t archive_stored_bytes(const struct archive *archive);

/* Lists the ids of the backups, as uint64_t, in ascending order. */
MUST_USE bool archive_list(const struct archive *archive, GArray **out, struct error *err);
MUST_USE bool archive_load(const struct archive *archive, uint64_t id, struct backup *out,
                           struct error *err);
/* Returns a zeroed origin, which means unknown, if the file is absent or damaged, or was written
 * for another backup than `backup`. Pass NULL for `backup` if its record is damaged. */
struct origin archive_load_origin(const struct archive *archive, uint64_t id,
                                  const struct backup *backup);
/* Gives the backup the next id, and writes its origin and its record. */
MUST_USE bool archive_add(const struct archive *archive, struct backup *backup,
                          const struct origin *origin, struct error *err);
/* Removes a backup's record and origin. Its chunks stay. */
MUST_USE bool archive_forget(const struct archive *archive, uint64_t id, struct error *err);

MUST_USE bool archive_read_rows(const struct archive *archive, const struct backup *backup,
                                state_row_fn *visit, void *context, struct error *err);
typedef bool run_visitor(const struct run *run, void *context, struct error *err);
/* Visits the run in each of the backup's chunkref rows. */
MUST_USE bool archive_read_runs(const struct archive *archive, const struct backup *backup,
                                run_visitor *visit, void *context, struct error *err);
