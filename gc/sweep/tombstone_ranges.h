/* tombstone_ranges.h tracks the key ranges in which rows have been deleted, in the families that
 * listings scan. LevelDB steps over every tombstone until its range is compacted, so a range is
 * compacted once the deleted rows are a large enough share of it.
 *
 * Invariants: The ranges are only a hint. Any that are forgotten are left to store_compact_if_due.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/store/store.h"

/* A zeroed struct is ready for use. */
struct tombstone_ranges {
    GMutex lock;
    GPtrArray *ranges;
};

void tombstone_ranges_release(struct tombstone_ranges *tombstones);
/* Records a deleted key. Returns whether tombstone_ranges_compact may have work soon. */
bool tombstone_ranges_note(struct tombstone_ranges *tombstones, struct slice deleted_key);
/* Compacts the ranges that are due. Returns whether another range may become due once the deletes
 * in it pause. */
bool tombstone_ranges_compact(struct tombstone_ranges *tombstones, struct store *store,
                              const atomic_bool *stop);
