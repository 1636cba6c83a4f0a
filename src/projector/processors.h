/* processors.h has the table of all projectors and queries, with the views that each one writes.
 *
 * Invariants: No two processors write the same view.
 *
 * Threads: The table is constant, so any thread may use it. */
#pragma once

#include "src/projector/projection.h"

enum processor_id {
    PROJECTOR_USAGE,
    PROJECTOR_CHANGES,
    PROJECTOR_EVENTS,
    PROJECTOR_FOLDERS,
    PROJECTOR_REPLICATION,
    QUERY_FOLDERS,
    PROCESSORS
};

extern const struct processor processors[PROCESSORS];

/* Runs the synchronous projectors, which add their intents to the decision's transaction. */
change_notice_fn processors_on_change;
