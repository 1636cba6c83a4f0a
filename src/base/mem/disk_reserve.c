#include "src/base/mem/disk_reserve.h"

static const char *const part_names[ROOM_PARTS] = {"packs", "meta", "raft", "index"};

char *room_path(const char *folder, enum room_part part) {
    return g_build_filename(folder, part_names[part], NULL);
}

static uint64_t reserve_of(const struct room *room, enum room_part part) {
    return part == ROOM_PACKS ? room->reserve_bytes : room->other_reserve_bytes[part];
}

bool room_require(const struct room *room, struct error *err) {
    for (enum room_part part = 0; part < ROOM_PARTS; part++) {
        uint64_t needed_bytes = reserve_of(room, part);
        /* Other uploads have passed this test, and may be about to write all that they hold. */
        if (part == ROOM_PACKS)
            needed_bytes += budget_used(room->uploads) / 2;
        else if (!needed_bytes)
            continue;
        g_autofree char *path = room_path(room->folder, part);
        if (!disk_require(path, needed_bytes, err))
            return error_wrap(err, "%s/", part_names[part]);
    }
    return true;
}

static double share_left(const struct room_reading *reading) {
    return ((double)reading->disk.free_bytes - (double)reading->reserve_bytes) /
           (double)MAX(reading->disk.total_bytes, 1);
}

bool room_measure_fullest(const struct room *room, struct room_reading *out, struct error *err) {
    for (enum room_part part = 0; part < ROOM_PARTS; part++) {
        struct room_reading reading = {.reserve_bytes = reserve_of(room, part)};
        if (part != ROOM_PACKS && !reading.reserve_bytes)
            continue;
        g_autofree char *path = room_path(room->folder, part);
        if (!disk_measure(path, &reading.disk, err))
            return false;
        if (part == ROOM_PACKS || share_left(&reading) < share_left(out))
            *out = reading;
    }
    return true;
}
