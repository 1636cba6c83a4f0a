/* serial.h gives out serials: the numbers that distinguish a user or a channel from every other
 * that has had the same name.
 *
 * Invariants: Serials only rise. So a record that stores a name together with the last serial given
 * out refers to whoever had the name then, and to nobody later. Format 1 gives out no serials, so
 * there all are 0.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "raft/transact.h"

/* The counters of the generation row. */
enum generation_field {
    LAST_GENERATION,
    BUCKET_COUNT,
    LAST_SERIAL,
};

MUST_USE bool serial_read_last(struct decision *decision, uint64_t *out, struct error *err);
/* Gives out the next serial. Call it at most once in a transaction, and only at format 2. */
MUST_USE bool serial_take(struct decision *decision, uint64_t *out, struct error *err);
