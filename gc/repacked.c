#include "gc/repacked.h"

#include "keys/schema/hlc.h"
#include "raft/state/rows.h"

/* It waits for twice the time, so that one rise of the fence serves many copies. */
static bool raise_fence_if_due(struct repacked *repacked, struct collector *collector,
                               uint64_t settle_ms, struct error *err) {
    uint64_t oldest_ts = MIN(repacked_packs_oldest(&collector->repacked_packs),
                             extent_files_oldest_waiting(&repacked->extent_files));
    uint64_t fence_ts;
    if (oldest_ts >= hlc_grace_boundary(cluster_now(collector->cluster), 2 * settle_ms))
        return true;
    return rows_read_fence(store_latest(cluster_store(collector->cluster)), &fence_ts, err) &&
           (oldest_ts < fence_ts || collector_raise_fence(collector, settle_ms, &fence_ts, err));
}

bool repacked_drop(struct repacked *repacked, struct collector *collector, uint64_t settle_ms,
                   struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repacked->run_lock);
    struct error later;
    bool succeeded = raise_fence_if_due(repacked, collector, settle_ms, err);
    succeeded &= pack_copies_drop(&repacked->pack_copies, collector, succeeded ? err : &later);
    succeeded &= extent_files_unlink(&repacked->extent_files, collector, succeeded ? err : &later);
    return succeeded;
}
