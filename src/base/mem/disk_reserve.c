#include "src/base/mem/disk_reserve.h"

const char *const folder_part_names[FOLDER_PARTS] = {"packs", "meta", "raft", "index"};

char *folder_part_path(const char *folder, enum folder_part part) {
    return g_build_filename(folder, folder_part_names[part], NULL);
}

static uint64_t reserve_of(const struct disk_reserve *reserve, enum folder_part part) {
    return part == FOLDER_PART_PACKS ? reserve->reserve_bytes : reserve->other_reserve_bytes[part];
}

bool disk_reserve_require(const struct disk_reserve *reserve, struct error *err) {
    if (reserve->drives_are_full)
        return error_set(err, ERR_DISK_FULL, "every drive in service is full");
    for (enum folder_part part = 0; part < FOLDER_PARTS; part++) {
        uint64_t needed_bytes = reserve_of(reserve, part);
        /* Other uploads have passed this test, and may be about to write all that they hold. */
        if (part == FOLDER_PART_PACKS && !reserve->has_drives)
            needed_bytes += budget_used(reserve->uploads) / 2;
        else if (!needed_bytes)
            continue;
        g_autofree char *path = folder_part_path(reserve->folder, part);
        if (!disk_require(path, needed_bytes, err))
            return error_wrap(err, "%s/", folder_part_names[part]);
    }
    return true;
}

static double share_left(const struct disk_reserve_reading *reading) {
    return ((double)reading->disk.free_bytes - (double)reading->reserve_bytes) /
           (double)MAX(reading->disk.total_bytes, 1);
}

bool disk_reserve_measure_fullest(const struct disk_reserve *reserve,
                                  struct disk_reserve_reading *out, struct error *err) {
    for (enum folder_part part = 0; part < FOLDER_PARTS; part++) {
        struct disk_reserve_reading reading = {.reserve_bytes = reserve_of(reserve, part)};
        if (part != FOLDER_PART_PACKS && !reading.reserve_bytes)
            continue;
        g_autofree char *path = folder_part_path(reserve->folder, part);
        if (!disk_measure(path, &reading.disk, err))
            return false;
        if (part == FOLDER_PART_PACKS || share_left(&reading) < share_left(out))
            *out = reading;
    }
    return true;
}
