/* processors.h: every projector and query, and the views that each one writes.
 * Invariants: No two of them write one view. */
#pragma once

#include "src/projector/projection.h"

enum processor_id {
    PROJECTOR_USAGE,
    PROJECTOR_CHANGES,
    PROJECTOR_EVENTS,
    PROJECTOR_FOLDERS,
    QUERY_FOLDERS,
    PROCESSORS
};

extern const struct processor processors[PROCESSORS];

/* Runs the synchronous ones. */
change_notice_fn processors_on_change;
