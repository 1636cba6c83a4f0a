/* archive.h: a folder of backups. It keeps chunks as a node does, and two small files for each
 * backup: its record and its origin.
 * Invariants: A backup's record is written last, once all its chunks are synced. So one that was
 *             cut short does not exist, and the next finds its chunks there.
 *             It holds the backups of one cluster, and of those restored from it.
 * Threads:    One at a time. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/backup/origin.h"
#include "src/backup/record.h"
#include "src/backup/state.h"
#include "src/pack/chunk_store.h"

/* Zeroed, it is closed. */
struct archive {
    const char *path;
    int lock_fd;
    uint64_t lineage; /* After archive_open it is 0 if damage has hidden it. */
    struct chunk_store
        *chunk_store; /* Opened by the caller, which may want a copy: see archive_chunks.h. */
};

/* After a failure too, end with archive_close. This one makes an archive of an empty folder, and
 * mends a label that is damaged. */
MUST_USE bool archive_open_to_write(struct archive *archive, const char *path, uint64_t lineage,
                                    struct error *err);
MUST_USE bool archive_open(struct archive *archive, const char *path, struct error *err);
void archive_close(struct archive *archive);

/* The ids, as uint64_t, in ascending order. */
MUST_USE bool archive_list(const struct archive *archive, GArray **out, struct error *err);
MUST_USE bool archive_load(const struct archive *archive, uint64_t id, struct backup *out,
                           struct error *err);
/* An origin that is absent or damaged is unknown. So is one that was written for another backup
 * than `backup`, which is NULL if the record is damaged. */
struct origin archive_load_origin(const struct archive *archive, uint64_t id,
                                  const struct backup *backup);
/* Sets its id. */
MUST_USE bool archive_add(const struct archive *archive, struct backup *backup,
                          const struct origin *origin, struct error *err);
/* Its chunks stay. */
MUST_USE bool archive_forget(const struct archive *archive, uint64_t id, struct error *err);

MUST_USE bool archive_read_rows(const struct archive *archive, const struct backup *backup,
                                state_row_fn *visit, void *context, struct error *err);
typedef bool run_visitor(const struct run *run, void *context, struct error *err);
/* Those of its chunkref rows. */
MUST_USE bool archive_read_runs(const struct archive *archive, const struct backup *backup,
                                run_visitor *visit, void *context, struct error *err);
