/* backfill.h adds to repack's backlog the versions that have no row there: those from before format
 * level 2, those of a store that was restored, and the small and encrypted ones of a store that has
 * gained enough drives to repack everything.
 *
 * Invariants: It goes through the versions once for each such change. Its progress is replicated,
 * so any node can go on with it.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/repack/job.h"

MUST_USE bool backfill_is_done(const struct repack_job *job, bool *out, struct error *err);
/* Returns once every version is added. */
MUST_USE bool backfill_run(struct repack_job *job, struct error *err);
