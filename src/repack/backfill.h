/* backfill.h adds to repack's backlog the versions that have no row there: those from before format
 * level 2, and those of a store that was restored.
 *
 * Invariants: It goes through the versions once. Its progress is replicated, so any node can go on
 * with it.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/repack/job.h"

MUST_USE bool backfill_is_done(struct cluster *cluster, bool *out, struct error *err);
/* Returns once every version is added. */
MUST_USE bool backfill_run(struct repack_job *job, struct error *err);
