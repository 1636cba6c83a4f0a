/* housekeeping.h runs a node's small periodic jobs, once a second. It updates the disk reserve and
 * the ballast, the log watermark, the file of the members' progress, the note of the folder's
 * location, and the gauges that tell peers about the disk. It also starts the pack healer.
 *
 * Threads: The jobs run on one worker, and once on the caller's thread at the start and at the
 * stop. */
#pragma once

#include "src/base/thread/worker.h"
#include "src/node/member_progress.h"
#include "src/node/storage.h"
#include "src/placement/chunks/pack_healer.h"

/* The caller sets the first three fields, and calls member_progress_open on `marks`. The struct
 * must not move once started. */
struct housekeeping {
    const struct data_folder *folder;
    struct storage *storage;
    uint64_t reserve_bytes; /* As configured, or RESERVE_AUTO. */
    struct member_progress marks;

    struct worker *worker;
    struct pack_healer *pack_healer;
    uint64_t watermark_index;
    uint64_t located_index;
    uint64_t locates_at_ms;
    bool has_location;
    bool is_failing;
};

void housekeeping_start(struct housekeeping *housekeeping);
/* Does nothing if housekeeping was never started. */
void housekeeping_stop(struct housekeeping *housekeeping);

/* Measures what the node stores, and its room. A read-only node calls only this, and once. */
MUST_USE bool housekeeping_update_gauges(const struct storage *storage, struct error *err);
