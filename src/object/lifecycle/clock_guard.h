/* clock_guard.h: keeps lifecycle rules from acting on a clock that has jumped far ahead. A single
 * node has no other clock to compare with, and what the rules delete is gone for good.
 * Invariants: A replicated row holds the last time that was trusted, so a restart does not hide a
 *             jump. A long outage looks like a jump, and delays the rules in the same way.
 * Threads:    One thread calls clock_guard_tend. Any may call the others. */
#pragma once

#include "src/base/metrics.h"
#include "src/object/objects.h"

#define CLOCK_JUMP_MAX_MS (7 * DAY_MS)
/* A wrong clock refuses its clients, so it is noticed long before it has lasted this long. */
#define CLOCK_JUMP_WAIT_MS DAY_MS

struct clock_guard {
    const struct objects *objects;
    counter_t trusted_ms;      /* 0 until the row has been read. */
    counter_t doubted_from_ms; /* Monotonic. 0 unless the clock has jumped. */
};

/* Moves the trusted time along with the clock, unless that has jumped within the last
 * CLOCK_JUMP_WAIT_MS. `monotonic_ms` is above 0. */
MUST_USE bool clock_guard_tend(struct clock_guard *authorizer, uint64_t monotonic_ms,
                               struct error *err);
/* The operator vouches for the present time. */
MUST_USE bool clock_guard_trust(struct clock_guard *authorizer, struct error *err);
/* Whether the rules may act on the present time. */
bool clock_guard_allows(const struct clock_guard *authorizer);
