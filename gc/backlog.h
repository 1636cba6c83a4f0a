/* backlog.h measures how much work collection has left, for gc_read_status.
 *
 * Threads: Any thread may call backlog_measure. */
#pragma once

#include "gc/gc.h"

/* Sets the fields of *out that follow from the replicated state. The caller must zero them
 * first. */
MUST_USE bool backlog_measure(struct collector *collector, struct gc_status *out,
                              struct error *err);
