/* plan.h decides which stack each new chunk of one bucket joins. A chunk first tries the stack of
 * the chunk before it, since a file's stretches follow each other as they did in its last version.
 * Only then is it looked up by its sketch, among the chunks of this plan and the sketch rows.
 * Neighbours that resemble nothing begin a stack together.
 *
 * A plan covers many versions, so that of versions which come at once only the newest is compressed
 * as a top layer.
 *
 * Invariants: A plan changes nothing, and is only advice: whatever it says, no chunk is lost. It
 * keeps no chunk's bytes, and its memory is bounded by plan_is_full.
 *
 * Threads: One thread at a time may use a plan. */
#pragma once

#include "src/extent/sketch.h"
#include "src/placement/replicas.h"

struct planned_chunk {
    struct sha256 sha;
    uint32_t size;
    /* Counts the plan's versions from 1. It is 0 for a chunk that an earlier job had passed over.
     */
    uint32_t version;
    bool is_incompressible;
    struct sketch sketch;
};

struct planned_stack {
    uint64_t id;       /* 0 for a new stack. */
    GPtrArray *chunks; /* The struct planned_chunk to add, the oldest first. */
    bool has_match;    /* One of them resembles another chunk of the stack. */

    /* Only plan.c uses the rest. */
    GArray *old_sketches; /* Of the top that the stack has now. */
    size_t chunk_count;
    size_t plain_bytes;
    size_t batch_count;
    uint32_t last_version;
    size_t batch_bytes; /* What last_version has added. */
};

struct plan;

struct plan *plan_new(struct replicas *replicas, uint64_t generation);
void plan_free(struct plan *plan);
typedef struct plan plan_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(plan_t, plan_free)

/* Call this before the first run of each version, the oldest first. */
void plan_begin_version(struct plan *plan);
/* Skips the chunks that were examined before, and those that are damaged or gone. */
MUST_USE bool plan_add_run(struct plan *plan, const struct run *run, struct error *err);
bool plan_is_full(const struct plan *plan);
/* The struct planned_stack, in the order of their objects. Some may have no chunks. */
const GPtrArray *plan_stacks(const struct plan *plan);
