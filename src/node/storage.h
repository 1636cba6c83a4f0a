/* storage.h: the layers of one node that are below its front ends, wired together. */
#pragma once

#include "gc/gc.h"
#include "src/object/objects.h"

struct storage_settings {
    struct cluster_settings cluster;
    bool creates_packs;
    struct gc_settings gc;
    uint64_t upload_memory_bytes;
    struct slice master_key; /* Or absent. */
};

/* Zeroed, it is closed. It must not move. */
struct storage {
    struct peers *peers;
    struct budget budget;
    struct disk_reserve reserve;
    struct replicas replicas;
    struct objects objects;
    struct gc *gc;
};

/* Registers every handler with the peers, and starts no thread: cluster_start comes next. After a
 * failure too, end with storage_close. */
MUST_USE bool storage_open(struct storage *storage, const struct storage_settings *settings,
                           struct error *err);
/* Stops the peers, which the caller still has to free. */
void storage_close(struct storage *storage);
