/* disk_reserve.h: whether this node's disks may take new data. The reserve keeps room for deletes
 * and for collection. Each part of the data folder may be a mount or a link, and so on a disk of
 * its own. Threads: Any. */
#pragma once

#include "src/base/io/file.h"
#include "src/base/mem/budget.h"

enum folder_part {
    FOLDER_PART_PACKS,
    FOLDER_PART_META,
    FOLDER_PART_RAFT,
    FOLDER_PART_INDEX,
    FOLDER_PARTS
};

struct disk_reserve {
    const char *folder;
    struct budget *uploads;
    _Atomic uint64_t reserve_bytes; /* On the file system of the packs. */
    /* For a part that is the first on another file system. Else 0. */
    _Atomic uint64_t other_reserve_bytes[FOLDER_PARTS];
};

struct disk_reserve_reading {
    struct disk_space disk;
    uint64_t reserve_bytes;
};

/* The caller frees it. */
char *folder_part_path(const char *folder, enum folder_part part);
/* Fails with ERR_DISK_FULL. */
MUST_USE bool disk_reserve_require(const struct disk_reserve *reserve, struct error *err);
/* Of the file system that has the smallest share of its size left above its reserve. */
MUST_USE bool disk_reserve_measure_fullest(const struct disk_reserve *reserve,
                                           struct disk_reserve_reading *out, struct error *err);
