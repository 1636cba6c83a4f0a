/* thread.h starts threads, allowing for a system that has reached its limit of them.
 *
 * Invariants: Only a node that is still starting exits because it cannot get a thread.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <glib.h>

/* Starts a thread that the process needs at startup. On failure, logs why and ends the process. */
GThread *thread_start(const char *name, GThreadFunc run, void *data);
/* Starts any other thread. On failure, returns NULL and logs a warning at most every 10 s. */
GThread *thread_try_start(const char *name, GThreadFunc run, void *data);
