/* disk_reserve.h: whether this node's disks may take new data. The reserve keeps room for deletes
 * and for collection. Each part of the data folder may be a mount or a link, and so on a disk of
 * its own. Threads: Any. */
#pragma once

#include "src/base/io/file.h"
#include "src/base/mem/budget.h"

enum room_part {
    ROOM_PACKS,
    ROOM_META,
    ROOM_RAFT,
    ROOM_INDEX,
    ROOM_PARTS
};

struct room {
    const char *folder;
    struct budget *uploads;
    _Atomic uint64_t reserve_bytes; /* On the file system of the packs. */
    /* For a part that is the first on another file system. Else 0. */
    _Atomic uint64_t other_reserve_bytes[ROOM_PARTS];
};

struct room_reading {
    struct disk_space disk;
    uint64_t reserve_bytes;
};

/* The caller frees it. */
char *room_path(const char *folder, enum room_part part);
/* Fails with ERR_DISK_FULL. */
MUST_USE bool room_require(const struct room *room, struct error *err);
/* Of the file system that has the smallest share of its size left above its reserve. */
MUST_USE bool room_measure_fullest(const struct room *room, struct room_reading *out,
                                   struct error *err);
