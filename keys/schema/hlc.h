/* hlc.h: the layout of the replicated clock: Unix milliseconds << 16 | counter.
 * Invariants: Every name that ends in _ts holds this layout. No commit has the timestamp 0. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum {
    HLC_COUNTER_BITS = 16
};

static inline uint64_t hlc_of_ms(uint64_t ms) {
    return ms << HLC_COUNTER_BITS;
}

static inline uint64_t hlc_to_ms(uint64_t ts) {
    return ts >> HLC_COUNTER_BITS;
}

/* Time goes on at its natural pace even while the wall clock is behind `last_ts`. */
static inline uint64_t hlc_next(uint64_t last_ts, uint64_t elapsed_ms, uint64_t wall_ms) {
    uint64_t carried_ts = hlc_of_ms(hlc_to_ms(last_ts) + elapsed_ms);
    return MAX(MAX(carried_ts, last_ts + 1), hlc_of_ms(wall_ms));
}

/* What is strictly older has served the grace. A grace that reaches past 1970 admits nothing. */
static inline uint64_t hlc_grace_boundary(uint64_t now_ts, uint64_t grace_ms) {
    return grace_ms > hlc_to_ms(now_ts) ? 0 : now_ts - hlc_of_ms(grace_ms);
}
