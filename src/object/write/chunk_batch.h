/* chunk_batch.h: the chunks of an attempt that have not committed yet, and the bytes behind them.
 * Invariants: Its memory is leased from the budget and does not grow with the object.
 *             With a cipher, only sealed bytes leave it. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/base/mem/spool.h"
#include "src/object/crypto/cipher.h"
#include "src/object/objects.h"
#include "src/placement/replica_write.h"

#define SIZE_UNKNOWN UINT64_MAX

enum {
    TIGHT_BATCH_BYTES = 512 * KIB
};

/* What all stages of an attempt share. The cipher must outlive them. */
struct chunk_batch_plan {
    struct budget *budget;
    const struct cipher *cipher;
    uint64_t expected_bytes; /* The most that will be written in all, or SIZE_UNKNOWN. */
    bool may_reuse;          /* See attempt_allow_reuse. */
};

struct chunk_batch {
    const struct cipher *cipher;
    bool may_reuse;
    struct lease lease;
    struct slab buffer;
    size_t capacity;
    size_t filled;
    size_t cut;     /* The bytes before this belong to chunks. */
    GArray *chunks; /* Of struct staged_chunk, in order. */
    char *sealed;   /* With a cipher, the chunks as they are stored. */
    size_t sealed_capacity;
    size_t sealed_filled;
    size_t named;           /* The chunks before this have their SHA-256. */
    uint64_t earlier_bytes; /* Those that were cut in earlier batches. */
    struct anchor_result anchor_result;
    bool is_anchored; /* Since the last chunk was added. */
};

struct staged_chunk {
    struct chunkref ref;
    struct slice bytes; /* As stored. Absent if it is a reference to another object's chunk. */
};

/* Empty, for bytes that the node has at hand. */
MUST_USE bool chunk_batch_open(struct chunk_batch *chunk_batch, const struct chunk_batch_plan *plan,
                               struct error *err);
/* With all that the spool holds, which `earlier_bytes` have gone before. */
MUST_USE bool chunk_batch_open_full(struct chunk_batch *chunk_batch,
                                    const struct chunk_batch_plan *plan, struct spool *spool,
                                    uint64_t earlier_bytes, struct error *err);
/* Accepts a zeroed stage, and leaves one. */
void chunk_batch_close(struct chunk_batch *chunk_batch);

static inline bool chunk_batch_is_open(const struct chunk_batch *chunk_batch) {
    return chunk_batch->chunks != NULL;
}

static inline struct slice chunk_batch_bytes(const struct chunk_batch *chunk_batch) {
    return slice_at(chunk_batch->buffer.bytes, chunk_batch->filled);
}

/* Takes what fits, and returns the rest. */
struct slice chunk_batch_write(struct chunk_batch *chunk_batch, struct slice bytes);
/* Makes chunks of the bytes written: of all with `at_end`, else of those whose cut is known. */
void chunk_batch_cut(struct chunk_batch *chunk_batch, bool at_end);
/* Cuts and names what it can, once a write has not fitted. */
MUST_USE bool chunk_batch_cut_full(struct chunk_batch *chunk_batch, struct error *err);
/* Returns whether there is room for more. */
bool chunk_batch_reference(struct chunk_batch *chunk_batch, const struct chunkref *ref);

MUST_USE bool chunk_batch_anchor(struct chunk_batch *chunk_batch, struct replicas *replicas,
                                 struct error *err);
/* After the anchor: adds the chunkref rows from `offset` on, and their references. */
void chunk_batch_declare(const struct chunk_batch *chunk_batch, struct decision *decision,
                         struct slice attempt_scope, uint64_t offset);
/* The value of an inline row that holds all the bytes written. There must be some, and no chunk. */
struct slice chunk_batch_inline(const struct chunk_batch *chunk_batch, struct arena *arena);
/* Of the chunks. */
uint64_t chunk_batch_size(const struct chunk_batch *chunk_batch);
/* Forgets all but the bytes that are not cut. */
void chunk_batch_restart(struct chunk_batch *chunk_batch);
