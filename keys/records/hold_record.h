/* hold_record.h defines the single row that lists the holds of running backups.
 *
 * Invariants: While a hold lasts, no chunk that was queued after the hold began is reclaimed.
 * Everything that a later snapshot references therefore stays, while older garbage is still
 * collected.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

#define HOLDS_KEY SLICE("!s3|gc|holds")

enum {
    HOLDS_MAX = 16
};

struct hold {
    uint64_t id;
    uint64_t since_ts;
    uint64_t until_ts;
};

struct holds {
    size_t count;
    struct hold list[HOLDS_MAX];
    size_t expired; /* How many expired holds the row has. They are left out of `list`. */
};

struct slice holds_encode(struct arena *arena, const struct holds *holds);
/* Lists the holds that have not expired by `now_ts`. An absent value decodes as no holds. */
MUST_USE bool holds_decode(struct slice value, uint64_t now_ts, struct holds *out,
                           struct error *err);
/* Only chunks that were queued before the returned timestamp may be reclaimed. */
uint64_t holds_boundary(const struct holds *holds);
