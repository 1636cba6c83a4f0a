/* send.h copies the entries of the audit trail into its channel, as JSON messages.
 *
 * Invariants: Each entry becomes one message, in the order of the commits. The messages commit with
 * the new marks, under a check of the old ones, so a crash or an election repeats none.
 *
 * Threads: Any thread of any node may take a step. The leader does. */
#pragma once

#include "src/object/objects.h"

/* Sends up to a page. If the channel is being left and nothing remains, it also leaves it. */
MUST_USE bool trail_send_step(const struct objects *objects, bool *has_more, struct error *err);
