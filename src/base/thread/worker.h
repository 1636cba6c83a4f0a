/* worker.h: a thread that runs one job on a timer and on request.
 * Threads: Any thread may wake it. */
#pragma once

#include <stdint.h>

struct worker;

/* The first run comes within a minute, so that a node that restarts often still gets one. */
struct worker *worker_start(const char *name, uint64_t interval_ms, void (*job)(void *context),
                            void *context);
/* A wake during a run causes another. Runs are at least 50 ms apart. */
void worker_wake(struct worker *worker);
/* Waits for a running job. Accepts NULL. */
void worker_stop(struct worker *worker);
