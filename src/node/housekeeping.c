#include "src/node/housekeeping.h"

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/node/folder/location.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/reserve.h"

enum {
    LOCATION_INTERVAL_MS = MINUTE_MS
};

static bool update_witness(struct upkeep *upkeep, struct error *err) {
    uint64_t index = cluster_progress(upkeep->storage->objects.cluster).index;
    if (index != upkeep->witnessed_index && !witness_write(upkeep->folder, index, err))
        return false;
    upkeep->witnessed_index = index;
    return true;
}

/* A home folder that is full or missing must not keep a node from serving. */
static void update_location(struct upkeep *upkeep) {
    uint64_t index = upkeep->witnessed_index;
    bool is_first = !upkeep->has_location;
    if (!is_first &&
        (index == upkeep->located_index || clock_monotonic_ms() < upkeep->locates_at_ms))
        return;
    struct error err;
    if (!location_write(upkeep->folder, index, &err) && is_first)
        log_warning("an unmounted disk will not be noticed: %s. Set XDG_STATE_HOME to a folder on "
                    "the root file system",
                    err.cause);
    upkeep->has_location = true;
    upkeep->located_index = index;
    /* The first change is noted at once: it tells this store from the one that it was copied from.
     */
    upkeep->locates_at_ms = is_first ? 0 : clock_monotonic_ms() + LOCATION_INTERVAL_MS;
}

static bool tell_peers(const struct storage *storage, struct error *err) {
    struct error ignored;
    peers_set_gauge(storage->peers, GAUGE_IS_FULL, !room_require(&storage->room, &ignored));
    struct blob_stats blobs = blobs_stats(storage->copies.blobs);
    peers_set_gauge(storage->peers, GAUGE_CHUNKS, blobs.chunks);
    peers_set_gauge(storage->peers, GAUGE_STORED_BYTES, blobs.stored_bytes);
    g_autofree char *packs = room_path(storage->room.folder, ROOM_PACKS);
    struct disk_space disk;
    struct room_reading fullest;
    if (!disk_measure(packs, &disk, err) || !room_measure_fullest(&storage->room, &fullest, err))
        return false;
    peers_set_gauge(storage->peers, GAUGE_FREE_BYTES, disk.free_bytes);
    peers_set_gauge(storage->peers, GAUGE_IS_NEARLY_FULL,
                    fullest.disk.free_bytes <
                        fullest.reserve_bytes + fullest.disk.total_bytes / 10);
    return true;
}

static void run(void *context) {
    struct upkeep *upkeep = context;
    struct storage *storage = upkeep->storage;
    struct error err;
    bool succeeded = reserve_update(storage, upkeep->reserve_bytes, &err);
    succeeded &= update_witness(upkeep, &err);
    succeeded &= member_marks_save(&upkeep->marks, &err);
    succeeded &= tell_peers(storage, &err);
    update_location(upkeep);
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
    upkeep->locates_at_ms = 0;
    run(upkeep);
}
