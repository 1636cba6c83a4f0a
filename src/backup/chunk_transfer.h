/* chunk_transfer.h: brings the chunks that a backup references to a store that lacks them: from a
 * cluster to the archive, or from the archive to a new node. Invariants: Only bytes that have their
 * SHA-256 are stored. A chunk that cannot be had does not stop the rest. */
#pragma once

#include "src/backup/archive.h"

enum {
    TRANSFER_CHUNKS_MAX = 64
};

/* Sets the bytes, in the arena, of those that it has. */
typedef bool chunk_source_fn(struct chunk *chunks, size_t count, struct arena *arena, void *context,
                             struct error *err);

struct gathering {
    struct chunk_store *target;
    uint64_t stamp_ts;
    chunk_source_fn *fetch;
    void *context;
    /* The result. */
    uint64_t referenced_bytes;
    uint64_t copied_bytes;
    uint64_t missing_bytes;
};

MUST_USE bool chunk_transfer(const struct archive *archive, const struct backup *backup,
                             struct gathering *gathering, struct error *err);
/* The same in one pass, for a backup that lacks little. It does not count referenced_bytes. */
MUST_USE bool gather_again(const struct archive *archive, const struct backup *backup,
                           struct gathering *gathering, struct error *err);
