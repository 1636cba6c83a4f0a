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

static bool update_log_watermark(struct housekeeping *housekeeping, struct error *err) {
    uint64_t index = cluster_progress(housekeeping->storage->objects.cluster).index;
    if (index != housekeeping->watermark_index &&
        !log_watermark_write(housekeeping->folder, index, err))
        return false;
    housekeeping->watermark_index = index;
    return true;
}

/* A failure is only a warning, since a full or missing home folder must not keep a node from
 * serving. */
static void update_location(struct housekeeping *housekeeping) {
    uint64_t index = housekeeping->watermark_index;
    bool is_first = !housekeeping->has_location;
    if (!is_first && (index == housekeeping->located_index ||
                      clock_monotonic_ms() < housekeeping->locates_at_ms))
        return;
    struct error err;
    if (!location_write(housekeeping->folder, index, &err) && is_first)
        log_warning("an unmounted disk will not be noticed: %s. Set XDG_STATE_HOME to a folder on "
                    "the root file system",
                    err.cause);
    housekeeping->has_location = true;
    housekeeping->located_index = index;
    /* The first change of the log index is written at once, since it tells this store from the one
     * that it was copied from. */
    housekeeping->locates_at_ms = is_first ? 0 : clock_monotonic_ms() + LOCATION_INTERVAL_MS;
}

static bool is_nearly_full(struct disk_reserve_reading reading) {
    return reading.disk.free_bytes < reading.reserve_bytes + reading.disk.total_bytes / 10;
}

/* Returns whether there are drives in service, and all of them are nearly full. */
static bool measure_drives(const struct drive_set *drives, uint64_t *free_bytes) {
    bool has_room = false;
    *free_bytes = 0;
    FOR_EACH_DRIVE(drive, drives) {
        struct disk_reserve_reading reading = {{drive->free_bytes, drive->total_bytes},
                                               drive->configured_reserve_bytes};
        if (!drive_is_in_service(drive))
            continue;
        if (reading.reserve_bytes == RESERVE_AUTO)
            reading.reserve_bytes = drive_automatic_reserve(reading.disk.total_bytes);
        *free_bytes += reading.disk.free_bytes;
        has_room |= !drive->is_full && !is_nearly_full(reading);
    }
    return !has_room && drive_set_select(drives, drive_is_in_service);
}

bool housekeeping_update_gauges(const struct storage *storage, struct error *err) {
    struct error ignored;
    peers_set_gauge(storage->peers, GAUGE_IS_FULL,
                    !disk_reserve_require(&storage->reserve, &ignored));
    peers_set_gauge(storage->peers, GAUGE_CHUNKS, replicas_count_chunks(&storage->replicas));
    peers_set_gauge(storage->peers, GAUGE_STORED_BYTES, replicas_stored_bytes(&storage->replicas));
    g_autofree char *packs = folder_part_path(storage->reserve.folder, FOLDER_PART_PACKS);
    struct disk_space disk;
    struct disk_reserve_reading fullest;
    if (!disk_measure(packs, &disk, err) ||
        !disk_reserve_measure_fullest(&storage->reserve, &fullest, err))
        return false;
    bool lacks_room =
        storage->reserve.has_drives && measure_drives(storage->replicas.drives, &disk.free_bytes);
    peers_set_gauge(storage->peers, GAUGE_FREE_BYTES, disk.free_bytes);
    peers_set_gauge(storage->peers, GAUGE_IS_NEARLY_FULL, lacks_room || is_nearly_full(fullest));
    return true;
}

static void run(void *context) {
    struct housekeeping *housekeeping = context;
    struct storage *storage = housekeeping->storage;
    struct error err;
    bool succeeded = reserve_update(storage, housekeeping->reserve_bytes, &err);
    succeeded &= update_log_watermark(housekeeping, &err);
    succeeded &= member_progress_save(&housekeeping->marks, &err);
    succeeded &= housekeeping_update_gauges(storage, &err);
    update_location(housekeeping);
    if (!succeeded && !housekeeping->is_failing)
        log_error("%s", err.cause);
    housekeeping->is_failing = !succeeded;
}

void housekeeping_start(struct housekeeping *housekeeping) {
    run(housekeeping);
    housekeeping->worker = worker_start("housekeeping", SECOND_MS, run, housekeeping);
    housekeeping->pack_healer = pack_healer_start(&housekeeping->storage->replicas);
}

void housekeeping_stop(struct housekeeping *housekeeping) {
    if (!housekeeping->worker)
        return;
    pack_healer_stop(g_steal_pointer(&housekeeping->pack_healer));
    worker_stop(g_steal_pointer(&housekeeping->worker));
    housekeeping->locates_at_ms = 0;
    run(housekeeping);
}
