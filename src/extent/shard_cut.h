/* shard_cut.h cuts an extent into its shards, in memory.
 *
 * Invariants: The parity has been decoded again, and has given the data back, before it is used.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/extent/shard_code.h"

/* A zeroed struct is empty. The shards may borrow from the extent's bytes. */
struct shard_cut {
    char *memory;
    struct slice shards[SHARDS_MAX]; /* By position. */
};

void shard_cut_release(struct shard_cut *cut);
/* Takes the geometry from record->layout, and sets the record's sizes and the shards' CRCs. */
MUST_USE bool shard_cut_make(struct shard_cut *cut, struct slice body, struct extent_record *record,
                             struct error *err);
