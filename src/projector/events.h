/* events.h: the synchronous projector that appends a change's event to channels.
 * Invariants: A channel gets one event, under the first of its rules that matches. One that is
 *             newer than the rules, or is no longer for the bucket's owner, gets none, and the
 *             change goes ahead. */
#pragma once

#include "src/projector/projection.h"

MUST_USE bool events_on_change(struct projection *projection,
                               const struct change_notice *change_notice, struct error *err);
