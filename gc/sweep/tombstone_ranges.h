/* tombstone_ranges.h: where rows have been deleted that listings pass over. LevelDB steps over each
 * of them until their range is compacted, which is due once they are a good part of it. Invariants:
 * It is only a hint. What it forgets is left to store_tidy. Threads:    Any. */
#pragma once

#include "src/store/store.h"

/* Zeroed, it is ready. */
struct graves {
    GMutex lock;
    GPtrArray *ranges;
};

void graves_release(struct graves *graves);
/* Returns whether graves_compact may have work soon. */
bool graves_note(struct graves *graves, struct slice deleted_key);
/* Compacts the ranges that are due. Returns whether others may be, if their deletes pause. */
bool graves_compact(struct graves *graves, struct store *store, const atomic_bool *stop);
