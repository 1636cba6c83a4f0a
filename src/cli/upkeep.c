#include "src/cli/upkeep.h"

#include "src/base/clock.h"
#include "src/base/file.h"
#include "src/base/log.h"
#include "src/cli/ballast.h"
#include "src/cli/witness.h"

static bool update_witness(struct upkeep *upkeep, struct error *err) {
    uint64_t index = cluster_progress(upkeep->storage->objects.cluster).index;
    if (index != upkeep->witnessed_index && !witness_write(upkeep->folder, index, err))
        return false;
    upkeep->witnessed_index = index;
    return true;
}

static bool tell_peers(const struct storage *storage, struct error *err) {
    struct error ignored;
    peers_set_gauge(storage->peers, GAUGE_IS_FULL, !room_require(&storage->room, &ignored));
    struct blob_stats blobs = blobs_stats(storage->copies.blobs);
    peers_set_gauge(storage->peers, GAUGE_CHUNKS, blobs.chunks);
    peers_set_gauge(storage->peers, GAUGE_STORED_BYTES, blobs.stored_bytes);
    struct disk_space disk;
    if (!disk_measure(storage->room.folder, &disk, err))
        return false;
    peers_set_gauge(storage->peers, GAUGE_FREE_BYTES, disk.free_bytes);
    peers_set_gauge(storage->peers, GAUGE_IS_NEARLY_FULL,
                    disk.free_bytes < storage->room.reserve_bytes + disk.total_bytes / 10);
    return true;
}

static void run(void *context) {
    struct upkeep *upkeep = context;
    struct storage *storage = upkeep->storage;
    struct room *room = &storage->room;
    /* Deleting makes LevelDB grow before it shrinks, so the reserve grows with the stores. */
    room->reserve_bytes = upkeep->reserve_bytes +
                          store_room_bytes(cluster_store(storage->objects.cluster)) +
                          blobs_room_bytes(storage->copies.blobs);
    struct error err;
    bool succeeded = ballast_adjust(room->folder, room->reserve_bytes, true, &err);
    succeeded &= update_witness(upkeep, &err);
    succeeded &= tell_peers(storage, &err);
    if (!succeeded && !upkeep->is_failing)
        log_error("%s", err.cause);
    upkeep->is_failing = !succeeded;
}

void upkeep_start(struct upkeep *upkeep) {
    run(upkeep);
    upkeep->worker = worker_start("upkeep", SECOND_MS, run, upkeep);
}

void upkeep_stop(struct upkeep *upkeep) {
    if (!upkeep->worker)
        return;
    worker_stop(g_steal_pointer(&upkeep->worker));
    run(upkeep);
}
