/* event_json.h: a stored event in the JSON of AWS, on one line. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

/* The position gives its time and its sequencer. A sealed ETag is left out unless the master key,
 * which may be absent, opens it. */
MUST_USE bool event_json(struct slice stored, uint64_t position, struct slice master_key,
                         struct arena *arena, struct slice *out, struct error *err);
