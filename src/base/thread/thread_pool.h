/* thread_pool.h starts each job immediately, on an idle thread if there is one and otherwise on a
 * new thread. GLib's pools are not used because they end the process, or leave a job waiting, when
 * threads run out.
 *
 * Invariants: At most 64 threads are idle, each for at most 15 s.
 *
 * Threads: Any thread may submit a job. */
#pragma once

#include <stdbool.h>

/* Returns false if no thread is available, in which case the job never runs. */
bool thread_pool_run(void (*job)(void *data), void *data);
