/* hlc.h defines the timestamps of the replicated clock, a hybrid logical clock. A timestamp is Unix
 * milliseconds << 16 | counter.
 *
 * Invariants: Every name that ends in _ts holds this layout. No commit has the timestamp 0.
 *
 * Threads: These functions keep no state, so any thread may call them. */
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

/* Returns the timestamp that follows `last_ts`. The clock advances by `elapsed_ms` even while the
 * wall clock is behind `last_ts`. */
static inline uint64_t hlc_next(uint64_t last_ts, uint64_t elapsed_ms, uint64_t wall_ms) {
    uint64_t carried_ts = hlc_of_ms(hlc_to_ms(last_ts) + elapsed_ms);
    return MAX(MAX(carried_ts, last_ts + 1), hlc_of_ms(wall_ms));
}

/* Anything strictly older than the result has outlasted the grace. If the grace reaches back before
 * 1970 the result is 0, so that nothing is old enough. */
static inline uint64_t hlc_grace_boundary(uint64_t now_ts, uint64_t grace_ms) {
    return grace_ms > hlc_to_ms(now_ts) ? 0 : now_ts - hlc_of_ms(grace_ms);
}
