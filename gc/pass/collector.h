/* collector.h defines what the passes of collection share: the replicated state, the chunk store,
 * the pins and the counters. It also has the two steps that both the sweep and the orphan scan
 * take, raising the fence and unlinking chunks.
 *
 * Threads: Any thread may call these functions. All passes share one collector. */
#pragma once

#include "gc/pass/classify.h"
#include "gc/pass/repacked_packs.h"
#include "gc/pins/pins.h"
#include "raft/transact.h"
#include "src/base/metrics.h"
#include "src/pack/chunk_store.h"
#include "src/placement/replicas.h"

enum {
    GC_PAGE = 1024 /* The rows that a pass holds in memory, and commits, at a time. */
};

struct gc_counters {
    counter_t sweep[SWEEP_CASES];
    counter_t orphan[ORPHAN_CASES];
    counter_t lost_races;
    counter_t unlinked_chunks;
    counter_t unlinked_bytes;
    counter_t dropped_copies;
    counter_t released_references;
    counter_t abandoned_attempts;
};

struct collector {
    struct cluster *cluster;
    struct chunk_store *chunk_store;
    struct replicas *replicas;
    uint64_t grace_ms;
    uint64_t orphan_grace_ms;
    struct pins pins;
    struct repacked_packs repacked_packs;
    struct gc_counters counters;
    /* The queue was last seen empty below this timestamp. A search for the queue's head starts
     * here, so that it need not step over deleted rows. */
    _Atomic uint64_t queue_start_ts;
    /* Chunks have been written to packs though their count records have not changed. */
    atomic_bool has_rescued_chunks;
    atomic_bool stopping; /* A pass then ends after its current page. */
};

/* Moves the fence to the boundary of this grace, and returns that boundary. */
MUST_USE bool collector_raise_fence(struct collector *collector, uint64_t grace_ms,
                                    uint64_t *boundary_ts, struct error *err);

/* Unlinks those of the chunks that gc_may_unlink allows, and sets *unlinked to their number. This
 * is the only way in which a chunk's last copy leaves a pack. It notes the packs of those that lie
 * in a stack too. */
MUST_USE bool collector_unlink(struct collector *collector, const struct sha256 *shas, size_t count,
                               size_t *unlinked, struct error *err);
