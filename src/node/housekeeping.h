/* housekeeping.h: keeps the disk reserve, the ballast, the witness, the members' marks, the note of
 * the location and what peers are told of the disk up to date, once a second. */
#pragma once

#include "src/base/thread/worker.h"
#include "src/node/member_progress.h"
#include "src/node/storage.h"

/* The caller sets the first three fields, and opens the marks. It must not move. */
struct housekeeping {
    const struct data_folder *folder;
    struct storage *storage;
    uint64_t reserve_bytes; /* As configured, or RESERVE_AUTO. */
    struct member_progress marks;

    struct worker *worker;
    uint64_t watermark_index;
    uint64_t located_index;
    uint64_t locates_at_ms;
    bool has_location;
    bool is_failing;
};

void housekeeping_start(struct housekeeping *housekeeping);
/* Accepts one that was never started. */
void housekeeping_stop(struct housekeeping *housekeeping);
