/* row.h: a replicated value together with its versionstamp. */
#pragma once

#include "keys/schema/value.h"

/* A versionstamp is the Raft index << 16 | the transaction's position in that entry. */
enum {
    VERSIONSTAMP_POSITION_BITS = 16
};
#define VERSIONSTAMP_ABSENT ((uint64_t)0)

/* A replicated value, and the versionstamp of the transaction that wrote it. */
struct row {
    struct slice value; /* Absent with VERSIONSTAMP_ABSENT. */
    uint64_t versionstamp;
};

/* The form in the database: the value, then the stamp. An absent slice is an absent row. */
struct slice row_encode(struct arena *arena, struct row row);
struct row row_decode(struct slice stored);
