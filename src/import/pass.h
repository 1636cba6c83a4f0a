/* pass.h carries out a run: one pass through the source's buckets, or with --follow one after
 * another. It starts at the job's checkpoint.
 *
 * Threads: It runs on the calling thread, and ends all that it starts. */
#pragma once

#include "src/import/job/run.h"

/* Returns once the run has finished, or is told to stop. */
void pass_run_all(struct import_run *run);
