/* tombstone_ranges.h: where rows have been deleted that listings pass over. LevelDB steps over each
 * of them until their range is compacted, which is due once they are a good part of it. Invariants:
 * It is only a hint. What it forgets is left to store_compact_if_due. Threads:    Any. */
#pragma once

#include "src/store/store.h"

/* Zeroed, it is ready. */
struct tombstone_ranges {
    GMutex lock;
    GPtrArray *ranges;
};

void tombstone_ranges_release(struct tombstone_ranges *tombstone_ranges);
/* Returns whether tombstone_ranges_compact may have work soon. */
bool tombstone_ranges_note(struct tombstone_ranges *tombstone_ranges, struct slice deleted_key);
/* Compacts the ranges that are due. Returns whether others may be, if their deletes pause. */
bool tombstone_ranges_compact(struct tombstone_ranges *tombstone_ranges, struct store *store,
                              const atomic_bool *stop);
