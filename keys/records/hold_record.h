/* hold_record.h: the one row that lists the running backups. Pure.
 * Invariants: While a hold lasts, no chunk that was queued after it began is reclaimed. So all that
 *             a later snapshot references stays, and older garbage still goes. */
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
    size_t expired; /* Those that the row has beside the list. */
};

struct slice holds_encode(struct arena *arena, const struct holds *holds);
/* Lists those that have not expired. An absent value has none. */
MUST_USE bool holds_decode(struct slice value, uint64_t now_ts, struct holds *out,
                           struct error *err);
/* Only what was queued before this may be reclaimed. */
uint64_t holds_boundary(const struct holds *holds);
