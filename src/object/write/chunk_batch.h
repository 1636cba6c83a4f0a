/* chunk_batch.h buffers the bytes of an attempt that have not committed yet. A batch cuts its bytes
 * into chunks, anchors the chunks, and adds their references to a transaction. attempt.c and
 * upload_pipeline.c take it through those steps.
 *
 * Invariants: A batch leases its memory from the budget, and that memory does not grow with the
 * object. If the batch has a cipher, only sealed bytes leave it.
 *
 * Threads: One thread at a time may use a batch. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/base/mem/spool.h"
#include "src/object/crypto/cipher.h"
#include "src/object/objects.h"
#include "src/placement/chunks/replica_write.h"

#define SIZE_UNKNOWN UINT64_MAX

enum {
    /* The size of a batch when memory is short. */
    TIGHT_BATCH_BYTES = 512 * KIB
};

/* What all batches of an attempt share. The cipher must outlive them. */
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
    size_t hashed;          /* The chunks before this index have their SHA-256. */
    uint64_t earlier_bytes; /* How many bytes earlier batches have cut into chunks. */
    struct anchor_result anchor_result;
    /* A chunk that was found in an extent was swept before the commit, so none is relied on. */
    bool anchors_all;
    bool is_anchored; /* Adding a chunk clears this. */
};

struct staged_chunk {
    struct chunkref ref;
    struct slice bytes; /* As stored. Absent if it is a reference to another object's chunk. */
    bool is_stacked;    /* It was found in an extent, so it is referenced without an anchor. */
};

/* Opens an empty batch, for bytes that the node has at hand. */
MUST_USE bool chunk_batch_open(struct chunk_batch *batch, const struct chunk_batch_plan *plan,
                               struct error *err);
/* Opens a batch that takes over all bytes of the spool. `earlier_bytes` is how many bytes of the
 * attempt come before them. */
MUST_USE bool chunk_batch_open_full(struct chunk_batch *batch, const struct chunk_batch_plan *plan,
                                    struct spool *spool, uint64_t earlier_bytes, struct error *err);
/* Accepts a zeroed batch, and leaves the batch zeroed. */
void chunk_batch_close(struct chunk_batch *batch);

static inline bool chunk_batch_is_open(const struct chunk_batch *batch) {
    return batch->chunks != NULL;
}

static inline struct slice chunk_batch_bytes(const struct chunk_batch *batch) {
    return slice_at(batch->buffer.bytes, batch->filled);
}

/* Takes what fits, and returns the rest. */
struct slice chunk_batch_write(struct chunk_batch *batch, struct slice bytes);
/* Cuts the bytes written into chunks. Unless `at_end`, the bytes after the last boundary stay
 * uncut, because more bytes could extend their chunk. */
void chunk_batch_cut(struct chunk_batch *batch, bool at_end);
/* Cuts and hashes as many chunks as possible. Call it when a write has not fitted. */
MUST_USE bool chunk_batch_cut_full(struct chunk_batch *batch, struct error *err);
/* Appends a reference to an existing chunk. Returns whether there is room for more. */
bool chunk_batch_reference(struct chunk_batch *batch, const struct chunkref *ref);

MUST_USE bool chunk_batch_anchor(struct chunk_batch *batch, struct replicas *replicas,
                                 struct error *err);
/* Call this if the commit has found a chunk gone. Returns whether that may have been one of the
 * batch's own, which it then anchors at the next try. */
bool chunk_batch_distrust_stacks(struct chunk_batch *batch);
/* Adds the batch's chunkref rows, from `offset` on, and their references to the decision's
 * transaction. The batch must be anchored. */
void chunk_batch_declare(const struct chunk_batch *batch, struct decision *decision,
                         struct slice attempt_scope, uint64_t offset);
/* Returns the value of an inline row that holds all the bytes written. The batch must have some
 * bytes, and no chunk. */
struct slice chunk_batch_inline(const struct chunk_batch *batch, struct arena *arena);
/* Returns the total plain size of the chunks. */
uint64_t chunk_batch_size(const struct chunk_batch *batch);
/* Empties the batch for reuse, but keeps the bytes that are not cut yet. */
void chunk_batch_restart(struct chunk_batch *batch);
