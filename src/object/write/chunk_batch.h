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
struct stage_plan {
    struct budget *budget;
    const struct cipher *cipher;
    uint64_t expected_bytes; /* The most that will be written in all, or SIZE_UNKNOWN. */
    bool may_reuse;          /* See attempt_allow_reuse. */
};

struct stage {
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
    struct anchorage anchorage;
    bool is_anchored; /* Since the last chunk was added. */
};

struct staged_chunk {
    struct chunkref ref;
    struct slice bytes; /* As stored. Absent if it is a reference to another object's chunk. */
};

/* Empty, for bytes that the node has at hand. */
MUST_USE bool stage_open(struct stage *stage, const struct stage_plan *plan, struct error *err);
/* With all that the spool holds, which `earlier_bytes` have gone before. */
MUST_USE bool stage_open_full(struct stage *stage, const struct stage_plan *plan,
                              struct spool *spool, uint64_t earlier_bytes, struct error *err);
/* Accepts a zeroed stage, and leaves one. */
void stage_close(struct stage *stage);

static inline bool stage_is_open(const struct stage *stage) {
    return stage->chunks != NULL;
}

static inline struct slice stage_bytes(const struct stage *stage) {
    return slice_at(stage->buffer.bytes, stage->filled);
}

/* Takes what fits, and returns the rest. */
struct slice stage_write(struct stage *stage, struct slice bytes);
/* Makes chunks of the bytes written: of all with `at_end`, else of those whose cut is known. */
void stage_cut(struct stage *stage, bool at_end);
/* Cuts and names what it can, once a write has not fitted. */
MUST_USE bool stage_cut_full(struct stage *stage, struct error *err);
/* Returns whether there is room for more. */
bool stage_reference(struct stage *stage, const struct chunkref *ref);

MUST_USE bool stage_anchor(struct stage *stage, struct copies *copies, struct error *err);
/* After the anchor: adds the chunkref rows from `offset` on, and their references. */
void stage_declare(const struct stage *stage, struct decision *decision, struct slice attempt_scope,
                   uint64_t offset);
/* The value of an inline row that holds all the bytes written. There must be some, and no chunk. */
struct slice stage_inline(const struct stage *stage, struct arena *arena);
/* Of the chunks. */
uint64_t stage_size(const struct stage *stage);
/* Forgets all but the bytes that are not cut. */
void stage_restart(struct stage *stage);
