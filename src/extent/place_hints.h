/* place_hints.h remembers in which stacks chunks were last found, which saves a read three lookups.
 *
 * Invariants: A hint may be out of date, or meant for another chunk. That does no harm, since a
 * stack's header names its chunks.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "keys/records/extent_record.h"

enum {
    PLACE_HINTS = 65536,
    PLACE_HINT_LOCKS = 64,
};

/* A zeroed struct is ready for use. */
struct place_hints {
    GMutex locks[PLACE_HINT_LOCKS];
    struct place_hint {
        uint64_t tag;
        struct stack_place place;
    } list[PLACE_HINTS];
};

/* Returns a zeroed place if there is no hint. */
struct stack_place place_hints_get(struct place_hints *hints, const struct sha256 *sha);
/* A zeroed place removes the hint. */
void place_hints_put(struct place_hints *hints, const struct sha256 *sha, struct stack_place place);
