/* worker.h provides a background thread that runs one job repeatedly, on a timer and on request.
 *
 * Threads: The job runs only on the worker's own thread. Any thread may wake the worker. */
#pragma once

#include <stdint.h>

struct worker;

/* The first run comes within a minute, so that a node that restarts often still gets one. */
struct worker *worker_start(const char *name, uint64_t interval_ms, void (*job)(void *context),
                            void *context);
/* Asks for a run now. A call during a run causes another run. Runs are at least 50 ms apart. */
void worker_wake(struct worker *worker);
/* Waits for a running job. Accepts NULL. */
void worker_stop(struct worker *worker);
