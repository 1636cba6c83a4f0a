/* row.h pairs a replicated value with its versionstamp, which a transaction checks to find out
 * whether the row has changed.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"

/* A versionstamp is the Raft index << 16 | the transaction's position in that entry. */
enum {
    VERSIONSTAMP_POSITION_BITS = 16
};
#define VERSIONSTAMP_ABSENT ((uint64_t)0)

/* A replicated value, and the versionstamp of the transaction that wrote it. */
struct row {
    struct slice value; /* Absent if the versionstamp is VERSIONSTAMP_ABSENT. */
    uint64_t versionstamp;
};

/* The database holds the value followed by the versionstamp. An absent slice decodes as an absent
 * row. */
struct slice row_encode(struct arena *arena, struct row row);
struct row row_decode(struct slice stored);
