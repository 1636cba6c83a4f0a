/* sweeper.h: reclaims the chunks whose count has been zero for the whole grace.
 * Invariants: Its memory is a few MiB, whatever the backlog. */
#pragma once

#include "gc/sweep/unlink_queue.h"

MUST_USE bool sweeper_run(struct collector *collector, struct unlink_queue *unlink_queue,
                          struct error *err);
