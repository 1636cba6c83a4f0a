/* repair.h: the thread that brings every referenced chunk to all of its owners, and to no other
 * node. Each node gets its own chunks, in passes over all the counts.
 * Invariants: A pass follows whatever can leave a copy missing: a start, a change of the roster, a
 *             node that comes or goes, a degraded write, damage, and a peer's request.
 * Threads:    Any. */
#pragma once

#include "src/placement/replicas.h"

struct repair;

struct repair_settings {
    uint64_t bytes_per_second;
    uint64_t interval_ms; /* Between passes that nothing asks for. */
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
    /* These count from the start of the process. */
    uint64_t passes;
    uint64_t pulled_chunks;
    uint64_t pulled_bytes;
    uint64_t dropped_chunks;
};

struct repair_status repair_status(struct repair *repair);
