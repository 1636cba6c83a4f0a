/* sweeper.h is the pass that reclaims the chunks whose count has been zero for the whole grace. It
 * raises the fence, and then deletes the queue entries and count records of those chunks. Each node
 * unlinks its own copies when it applies that transaction (unlink_queue.h).
 *
 * Invariants: A sweep takes a few MiB of memory, whatever the backlog.
 *
 * Threads: Any thread may run the pass. gc.c runs one at a time on a node. */
#pragma once

#include "gc/sweep/unlink_queue.h"

MUST_USE bool sweeper_run(struct collector *collector, struct unlink_queue *unlink_queue,
                          struct error *err);
