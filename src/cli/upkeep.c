#include "src/cli/upkeep.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/cli/ballast.h"
#include "src/cli/witness.h"

static bool update_witness(struct upkeep *upkeep, struct error *err) {
    uint64_t index = cluster_progress(upkeep->objects->cluster).index;
    if (index != upkeep->witnessed_index && !witness_write(upkeep->folder, index, err))
        return false;
    upkeep->witnessed_index = index;
    return true;
}

static void run(void *context) {
    struct upkeep *upkeep = context;
    struct objects *objects = upkeep->objects;
    /* Deleting makes LevelDB grow before it shrinks, so the reserve grows with the stores. */
    objects->disk_reserve_bytes = upkeep->reserve_bytes +
                                  store_room_bytes(cluster_store(objects->cluster)) +
                                  blobs_room_bytes(objects->blobs);
    struct error err;
    bool succeeded = ballast_adjust(objects->folder, objects->disk_reserve_bytes, true, &err);
    succeeded &= update_witness(upkeep, &err);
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
