/* cleaner.h: returns the dead space in packs to the file system.
 * Invariants: Bytes are punched, or their pack removed, only by a state of the index that is
 *             synced. A moved record keeps its stamp, and its row moves only if it still points
 *             at the old place.
 *             On btrfs a hole frees nothing while any of the extent around it is in use, yet the
 *             file's block count falls. There a pack has holes only while it is being rewritten.
 * Threads:    Any; passes take turns. */
#pragma once

#include "src/base/metrics.h"
#include "src/pack/appender.h"

struct cleaner {
    const char *folder;
    struct pack_watermark *pack_watermark;
    struct index *index;
    struct appender *appender;
    counter_t returned_bytes;
    counter_t moved_bytes;
    GMutex lock;
};

/* Visits the dirty packs. One that fails stays dirty, and does not keep the others waiting. */
MUST_USE bool cleaner_run(struct cleaner *cleaner, const atomic_bool *stop, struct error *err);

/* Holes free only whole blocks, so small dead records leave a pack holding more than it needs. */
bool cleaner_wants_rewrite(uint64_t live_bytes, uint64_t held_bytes);
