/* thread.h: starts threads on a system that may have none to give.
 * Invariants: Only a node that is starting ends for want of a thread.
 * Threads:    Any. */
#pragma once

#include <glib.h>

/* For a thread that the process starts with. Without it, the process says why and ends. */
GThread *thread_start(const char *name, GThreadFunc run, void *data);
/* For any other. NULL if there is none, which is logged every few seconds. */
GThread *thread_try_start(const char *name, GThreadFunc run, void *data);
