/* collector.h: what the passes of collection share: the state, the disk and their counters. */
#pragma once

#include "gc/pass/classify.h"
#include "gc/pins/pins.h"
#include "raft/transact.h"
#include "src/base/metrics.h"
#include "src/pack/chunk_store.h"

enum {
    GC_PAGE = 1024 /* The rows that a pass holds in memory, and commits, at a time. */
};

struct gc_counters {
    counter_t sweep[SWEEP_CASES];
    counter_t orphan[ORPHAN_CASES];
    counter_t lost_races;
    counter_t unlinked_chunks;
    counter_t unlinked_bytes;
    counter_t released_references;
    counter_t abandoned_attempts;
};

struct collector {
    struct cluster *cluster;
    struct chunk_store *chunk_store;
    uint64_t grace_ms;
    uint64_t orphan_grace_ms;
    struct pins pins;
    struct gc_counters counters;
    /* The queue was last seen empty below this, where deleted rows would slow a look at its head.
     */
    _Atomic uint64_t queue_start_ts;
    atomic_bool stopping; /* A pass then ends after its current page. */
};

/* Moves the fence to the boundary of this grace, and returns that boundary. */
MUST_USE bool collector_raise_fence(struct collector *collector, uint64_t grace_ms,
                                    uint64_t *boundary_ts, struct error *err);

/* The only way in which a chunk's last copy leaves a disk. Sets *unlinked to how many did. */
MUST_USE bool collector_unlink(struct collector *collector, const struct sha256 *shas, size_t count,
                               size_t *unlinked, struct error *err);
