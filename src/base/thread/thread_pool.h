/* thread_pool.h: runs jobs at once, on threads that are used again. GLib's pools end the process,
 * or leave a job waiting, when threads run out. Invariants: At most 64 threads lie idle, each for
 * 15 s. Threads:    Any. */
#pragma once

#include <stdbool.h>

/* False if no thread can be had. The job then never runs. */
bool pool_run(void (*job)(void *data), void *data);
