/* upkeep.h: keeps the disk reserve, the ballast and the witness up to date, once a second. */
#pragma once

#include "src/base/worker.h"
#include "src/cli/data_folder.h"
#include "src/object/objects.h"

/* The caller sets the first three fields. It must not move. */
struct upkeep {
    const struct data_folder *folder;
    struct objects *objects;
    uint64_t reserve_bytes; /* As configured. */

    struct worker *worker;
    uint64_t witnessed_index;
    bool is_failing;
};

void upkeep_start(struct upkeep *upkeep);
/* Accepts one that was never started. */
void upkeep_stop(struct upkeep *upkeep);
