/* archive.h: a folder of backups. It keeps chunks as a node does, and a small file for each backup.
 * Invariants: A backup's file is written last, once all its chunks are synced. So one that was cut
 *             short does not exist, and the next finds its chunks there.
 *             It holds the backups of one cluster, and of those restored from it.
 * Threads:    One at a time. */
#pragma once

#include "keys/references.h"
#include "src/backup/state.h"
#include "src/blob/blobs.h"

/* Zeroed, it is closed. */
struct archive {
    const char *path;
    int lock_fd;
    uint64_t lineage;
    struct blobs *blobs; /* Opened by the caller of archive_open, which may want a copy. */
};

/* After a failure too, end with archive_close. This one makes an archive of an empty folder. */
MUST_USE bool archive_open_to_write(struct archive *archive, const char *path, uint64_t lineage,
                                    struct error *err);
MUST_USE bool archive_open(struct archive *archive, const char *path, struct error *err);
void archive_close(struct archive *archive);

#define BACKUP_ID_FORMAT "%08" PRIx64

/* Zeroed, it is empty. */
struct backup {
    uint64_t id; /* Each is one above the last. */
    uint64_t taken_ms;
    uint64_t missing_bytes; /* What no node could give. */
    GArray *state;          /* The struct sha256 of each chunk of its metadata. */
};

void backup_release(struct backup *backup);
#define AUTO_BACKUP AUTO(backup_release) struct backup

/* The ids, as uint64_t, in ascending order. */
MUST_USE bool archive_list(const struct archive *archive, GArray **out, struct error *err);
MUST_USE bool archive_load(const struct archive *archive, uint64_t id, struct backup *out,
                           struct error *err);
/* Sets its id. */
MUST_USE bool archive_add(const struct archive *archive, struct backup *backup, struct error *err);
/* Its chunks stay. */
MUST_USE bool archive_forget(const struct archive *archive, uint64_t id, struct error *err);

MUST_USE bool archive_read_rows(const struct archive *archive, const struct backup *backup,
                                state_row_fn *visit, void *context, struct error *err);
typedef bool run_visitor(const struct run *run, void *context, struct error *err);
/* Those of its chunkref rows. */
MUST_USE bool archive_read_runs(const struct archive *archive, const struct backup *backup,
                                run_visitor *visit, void *context, struct error *err);
