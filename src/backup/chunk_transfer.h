/* chunk_transfer.h copies the chunks that a backup references into a chunk store that lacks them. A
 * backup copies from the cluster to the archive, and a restore from the archive to a new node.
 *
 * Invariants: A chunk is stored only if its bytes match its SHA-256. A chunk that the source cannot
 * supply is counted as missing, and does not stop the rest.
 *
 * Threads: A transfer belongs to one thread. */
#pragma once

#include "src/backup/archive.h"

enum {
    TRANSFER_CHUNKS_MAX = 64
};

/* Sets `bytes` in each chunk that the source has, and allocates them in the arena. */
typedef bool chunk_source_fn(struct chunk *chunks, size_t count, struct arena *arena, void *context,
                             struct error *err);

struct chunk_transfer {
    struct chunk_store *target;
    uint64_t stamp_ts;
    chunk_source_fn *fetch;
    void *context;
    const struct offline_repack
        *stacks; /* If it is not NULL, the target also has the chunks in these. */
    /* The transfer adds its results to the fields below. */
    uint64_t referenced_bytes;
    uint64_t copied_bytes;
    uint64_t missing_bytes;
};

/* Returns a transfer between the same two ends, which has no results yet. */
struct chunk_transfer chunk_transfer_like(const struct chunk_transfer *other,
                                          const struct offline_repack *stacks);

MUST_USE bool chunk_transfer_run(const struct archive *archive, const struct backup *backup,
                                 struct chunk_transfer *transfer, struct error *err);
/* Works as chunk_transfer_run does, but skips the first pass, which counts referenced_bytes. It
 * suits a backup that lacks few chunks. */
MUST_USE bool chunk_transfer_missing(const struct archive *archive, const struct backup *backup,
                                     struct chunk_transfer *transfer, struct error *err);
/* The same for just these runs. */
MUST_USE bool chunk_transfer_runs(struct chunk_transfer *transfer, const struct run *runs,
                                  size_t count, struct error *err);
