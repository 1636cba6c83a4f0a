/* quantity.h parses durations and sizes as people write them.
 *
 * Invariants: Only 0 may lack a unit, since "5" could mean anything.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "src/base/compiler.h"

/* 500ms, 90s, 1.5h, 1h30m, 7d, "5 min". */
MUST_USE bool quantity_parse_duration(const char *text, uint64_t *ms);
/* 64MiB, 1.5G, "10 GB". K, M, G and T count in 1024s; KB, MB, GB and TB in 1000s. */
MUST_USE bool quantity_parse_size(const char *text, uint64_t *bytes);
