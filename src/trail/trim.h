/* trim.h removes the oldest entries of the audit trail when a part is too large or they are too
 * old.
 *
 * Invariants: No entry goes before it has been sent to the trail's channel. The rows and the floor
 * change in one transaction.
 *
 * Threads: Any thread of any node may take a step. The leader does. */
#pragma once

#include "src/object/objects.h"

/* Removes up to a page of each part. */
MUST_USE bool trail_trim_step(const struct objects *objects, bool *has_more, struct error *err);
