/* repair.h runs the thread that brings every shard to its drive and every referenced chunk to its
 * owners, and removes them elsewhere. Each node fetches its own, in passes over all the extents and
 * count records. extent_census.h, extent_repair.h and repair_page.h do the work of a pass, and this
 * module schedules the passes and limits their rate.
 *
 * Invariants: A pass follows every event that can leave a copy missing: a start, a change of the
 * roster, a node or drive that comes or goes, a degraded write, damage, and a peer's request.
 *
 * Threads: Passes run on repair's own thread. Any thread may read the status. */
#pragma once

#include "src/placement/repair/extent_census.h"

struct repair;

struct repair_settings {
    uint64_t bytes_per_second;
    uint64_t interval_ms; /* Between passes, when no event calls for one. */
};

struct repair *repair_new(struct replicas *replicas, struct repair_settings settings);
void repair_start(struct repair *repair);
/* Accepts NULL. */
void repair_free(struct repair *repair);

struct repair_status {
    bool is_pending;           /* A pass is due or running. */
    uint64_t progress_percent; /* Of the running pass; 100 if there is none. */
    uint64_t under_replicated;
    uint64_t unrecoverable;
    /* The last one. Its bytes fall as this node writes shards, and at each pass. */
    struct extent_census census;
    /* These count from the start of the process. */
    uint64_t passes;
    uint64_t pulled_chunks;
    uint64_t pulled_bytes;
    uint64_t dropped_chunks;
};

struct repair_status repair_status(struct repair *repair);
