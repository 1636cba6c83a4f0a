/* disk_reserve.h decides whether this node's disks may take new data. Each disk keeps a reserve of
 * free space for deletes and for collection. Each part of the data folder may be a mount or a link,
 * and so may lie on a disk of its own. A node with drives is full once none in service has room.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <stdatomic.h>

#include "src/base/io/file.h"
#include "src/base/mem/budget.h"

enum folder_part {
    FOLDER_PART_PACKS,
    FOLDER_PART_META,
    FOLDER_PART_RAFT,
    FOLDER_PART_INDEX,
    FOLDER_PARTS
};

/* The names of the parts in the data folder. */
extern const char *const folder_part_names[FOLDER_PARTS];

struct disk_reserve {
    const char *folder;
    struct budget *uploads;
    _Atomic uint64_t reserve_bytes; /* On the file system of the packs. */
    /* The reserves of any other file systems, each under the first part that lies on it. The other
     * entries are 0. */
    _Atomic uint64_t other_reserve_bytes[FOLDER_PARTS];
    atomic_bool has_drives; /* Uploads go to those, and not to the data folder's packs/. */
    atomic_bool drives_are_full;
};

struct disk_reserve_reading {
    struct disk_space disk;
    uint64_t reserve_bytes;
};

/* The caller frees the result. */
char *folder_part_path(const char *folder, enum folder_part part);
/* Fails with ERR_DISK_FULL unless every file system has its reserve free. */
MUST_USE bool disk_reserve_require(const struct disk_reserve *reserve, struct error *err);
/* Measures the file system that has the smallest share of its size left above its reserve. */
MUST_USE bool disk_reserve_measure_fullest(const struct disk_reserve *reserve,
                                           struct disk_reserve_reading *out, struct error *err);
