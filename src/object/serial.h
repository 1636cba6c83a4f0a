/* serial.h: the numbers that tell a user or a channel from every other that has had its name.
 * Invariants: They only rise. So whatever stores a name beside the last serial of its day means the
 *             holder of that day, and no later one. Format 1 gives out none: there all are 0. */
#pragma once

#include "raft/transact.h"

/* The counters of the generation row. */
enum generation_field {
    LAST_GENERATION,
    BUCKET_COUNT,
    LAST_SERIAL,
};

MUST_USE bool serial_read_last(struct decision *decision, uint64_t *out, struct error *err);
/* At most once in a transaction, and only at format 2. */
MUST_USE bool serial_take(struct decision *decision, uint64_t *out, struct error *err);
