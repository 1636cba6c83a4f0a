/* clock_guard.h keeps lifecycle rules from acting on a clock that has jumped far ahead. A single
 * node has no other clock to compare with, and what the rules delete cannot be brought back.
 *
 * Invariants: A replicated row holds the last time that was trusted, so a restart does not hide a
 * jump. A long outage looks like a jump, and delays the rules in the same way.
 *
 * Threads: Only one thread may call clock_guard_update. Any thread may call the other functions. */
#pragma once

#include "src/base/metrics.h"
#include "src/object/objects.h"

#define CLOCK_JUMP_MAX_MS (7 * DAY_MS)
/* How long the rules wait after a jump. A node with a wrong clock refuses its clients' requests, so
 * the operator notices long before the wait ends. */
#define CLOCK_JUMP_WAIT_MS DAY_MS

struct clock_guard {
    const struct objects *objects;
    counter_t trusted_ms; /* 0 until the row has been read. */
    /* When the jump was noticed, by the monotonic clock. 0 if there is no jump. */
    counter_t doubted_from_ms;
};

/* Moves the trusted time along with the clock, unless the clock has jumped within the last
 * CLOCK_JUMP_WAIT_MS. `monotonic_ms` must be above 0. */
MUST_USE bool clock_guard_update(struct clock_guard *guard, uint64_t monotonic_ms,
                                 struct error *err);
/* Accepts the present time at once, on the operator's word. */
MUST_USE bool clock_guard_trust(struct clock_guard *guard, struct error *err);
/* Whether the rules may act on the present time. */
bool clock_guard_allows(const struct clock_guard *guard);
