/* objects.h: what the operations on buckets, objects and uploads share.
 * Invariants: Every operation is linearizable. None knows of HTTP.
 * Threads:    Any. Every operation may block on the disk and the log. */
#pragma once

#include "gc/pins.h"
#include "keys/records.h"
#include "raft/transact.h"
#include "src/base/budget.h"
#include "src/blob/blobs.h"

struct objects {
    struct cluster *cluster;
    struct blobs *blobs;
    struct pins *pins;
    struct budget *budget;
    const char *folder;
    _Atomic uint64_t disk_reserve_bytes;
};

struct object_name {
    struct slice bucket;
    struct slice key;
};

/* Refuses new data below the reserve, which keeps room for deletes and collection. */
MUST_USE bool objects_require_room(const struct objects *objects, struct error *err);
struct upload_id objects_new_upload_id(void);
