/* event_json.h renders a stored bucket event as one line of JSON, in the format of AWS's event
 * notifications.
 *
 * Threads: The function keeps no state, so any thread may call it. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct vault;

/* The event's time and sequencer are derived from its position in the channel. A sealed ETag is
 * left out unless the vault, which may be NULL, can unseal it. */
MUST_USE bool event_json(struct slice stored, uint64_t position, struct vault *vault,
                         struct arena *arena, struct slice *out, struct error *err);
