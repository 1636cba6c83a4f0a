/* event_json.h: a stored event in the JSON of AWS, on one line. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

/* The position gives its time and its sequencer. */
MUST_USE bool event_json(struct slice stored, uint64_t position, struct arena *arena,
                         struct slice *out, struct error *err);
