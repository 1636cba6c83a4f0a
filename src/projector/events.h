/* events.h is the synchronous projector for bucket notifications. It appends an event to each
 * channel that the bucket's rules name for the change.
 *
 * Invariants: A channel gets one event for a change, under the first of its rules that matches. A
 * channel that is newer than the rules, or no longer takes the events of the bucket's owner, gets
 * no event, and the change still commits.
 *
 * Threads: It runs on the thread that decides the change. */
#pragma once

#include "src/projector/projection.h"

MUST_USE bool events_on_change(struct projection *projection, const struct change_notice *notice,
                               struct error *err);
