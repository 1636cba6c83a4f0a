#include "gc/repacked.h"

#include "keys/schema/hlc.h"
#include "raft/state/rows.h"

enum {
    /* A new file is looked at after this many times `settle_ms`. If that came sooner, a slow commit
     * could lose its files at every try. */
    COMMIT_PATIENCE = 10
};

/* No row changes when a commit fails, so nothing else would lead to its file. */
static void note_written_files(struct repacked *repacked, struct collector *collector,
                               uint64_t settle_ms) {
    uint64_t now_ts = cluster_now(collector->cluster);
    uint64_t until_ts =
        settle_ms ? hlc_grace_boundary(now_ts, COMMIT_PATIENCE * settle_ms) : UINT64_MAX;
    g_autoptr(GArray) ids = extent_store_take_written(collector->replicas->extents, until_ts);
    for (size_t i = 0; i < ids->len; i++)
        extent_files_note(&repacked->extent_files, g_array_index(ids, uint64_t, i));
}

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
    note_written_files(repacked, collector, settle_ms);
    bool succeeded = raise_fence_if_due(repacked, collector, settle_ms, err);
    succeeded &= pack_copies_drop(&repacked->pack_copies, collector, succeeded ? err : &later);
    succeeded &= extent_files_unlink(&repacked->extent_files, collector, succeeded ? err : &later);
    if (!succeeded)
        repacked->has_whole_lists = false;
    return succeeded;
}
