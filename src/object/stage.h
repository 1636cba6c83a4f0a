/* stage.h: the chunks of an attempt that have not committed yet, and the bytes behind them.
 * Invariants: Its memory is leased from the budget and does not grow with the object.
 *             With a cipher, only sealed bytes leave it. */
#pragma once

#include "keys/references.h"
#include "src/blob/spread.h"
#include "src/object/cipher.h"
#include "src/object/objects.h"

#define SIZE_UNKNOWN UINT64_MAX

struct stage {
    const struct cipher *cipher;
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
    uint64_t earlier_bytes; /* Those that were cut before the last restart. */
    struct anchorage anchorage;
    bool is_anchored; /* Since the last chunk was added. */
};

struct staged_chunk {
    struct chunkref ref;
    struct slice bytes; /* As stored. Absent if it is a reference to another object's chunk. */
};

/* `expected_bytes` is the most that will be written to it in all, or SIZE_UNKNOWN.
 * The cipher must outlive the stage. */
MUST_USE bool stage_open(struct stage *stage, struct budget *budget, const struct cipher *cipher,
                         uint64_t expected_bytes, struct error *err);
/* Like `first`, if memory is plentiful. */
bool stage_open_twin(struct stage *stage, const struct stage *first);
/* Accepts a zeroed stage. */
void stage_close(struct stage *stage);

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
/* Forgets all, and takes the bytes that `last` has not cut. That may be the same stage. */
void stage_restart(struct stage *stage, const struct stage *last);
