/* cleaner.h returns the dead space in packs to the file system. It punches holes between the live
 * records, and rewrites a pack that still wastes too much by moving those records to the newest
 * pack. Such a rewrite is also how a pack that lacks mirrors is healed.
 *
 * Invariants: Bytes are punched out or zeroed, or a pack is removed, only if a synced state of the
 * index shows them to be dead. A moved record keeps its stamp, and its index row is updated only if
 * the row still points at the old place. A mirror that misses a cleaning is noted as behind.
 *
 * On btrfs a hole frees nothing while any of the file system's extent around it is in use, yet the
 * file's block count falls. On btrfs a pack therefore has holes only while it is being rewritten.
 *
 * Threads: Any thread may run the cleaner. Concurrent runs take turns. */
#pragma once

#include "src/base/metrics.h"
#include "src/pack/appender.h"

struct cleaner {
    struct mirror_table *table;
    struct pack_watermark *watermark;
    struct index *index;
    struct appender *appender;
    counter_t returned_bytes;
    counter_t moved_bytes;
    GMutex lock;
    GHashTable *unpurged; /* The packs that were cleaned since their last purge. */
};

/* Cleans every dirty pack. A pack that fails stays dirty, and the remaining packs are still
 * cleaned. */
MUST_USE bool cleaner_run(struct cleaner *cleaner, const atomic_bool *stop, struct error *err);

/* As cleaner_run, but rewrites a pack for less waste, and durably zeroes the dead bytes that no
 * hole has taken. On success with *stop still clear, no record that was dead before the call is
 * left, except on drives that are out of service. */
MUST_USE bool cleaner_purge(struct cleaner *cleaner, const atomic_bool *stop, struct error *err);

/* Rewrites the pack if mirror_plan_is_due still says so. A record that cannot be read stays. */
MUST_USE bool cleaner_heal(struct cleaner *cleaner, uint32_t pack, const atomic_bool *stop,
                           struct error *err);
/* Punches and zeroes the pack's mirrors, or removes them, for the sake of one that is behind. */
MUST_USE bool cleaner_catch_up(struct cleaner *cleaner, uint32_t pack, struct error *err);

/* Returns whether a pack that takes `held_bytes` of disk should be rewritten. Holes free only whole
 * blocks, so small dead records leave a pack taking more space than it needs. */
bool cleaner_wants_rewrite(uint64_t live_bytes, uint64_t held_bytes);
