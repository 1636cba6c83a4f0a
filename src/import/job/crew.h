/* crew.h runs an import's tasks on a fixed number of threads, each of which keeps its connection to
 * the source.
 *
 * Invariants: Every task is run, also after the run is told to stop, so that it can free its
 * memory. The callers bound how many wait.
 *
 * Threads: Any thread may submit a task. */
#pragma once

#include "src/import/job/run.h"

struct import_crew;

/* A task embeds this as its first field. */
struct import_task {
    void (*run)(struct import_task *task, struct import_link *link);
};

/* Returns NULL if not even one thread can be started. */
struct import_crew *import_crew_start(struct import_run *run, size_t threads);
void import_crew_submit(struct import_crew *crew, struct import_task *task);
/* Waits for all tasks. Accepts NULL. */
void import_crew_end(struct import_crew *crew);
