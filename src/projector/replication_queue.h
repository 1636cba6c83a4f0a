/* replication_queue.h is the asynchronous projector for replication. It keeps a small row, called a
 * task, for each version that has changed, so that the change log can be trimmed whatever the
 * remote does.
 *
 * Invariants: A task says only that its version must be looked at. So one too many does no harm.
 *
 * Threads: It runs on the thread that consumes the change log. */
#pragma once

#include "src/projector/projection.h"

MUST_USE bool replication_queue_take_change(struct projection *projection,
                                            const struct change_record *change, struct error *err);
