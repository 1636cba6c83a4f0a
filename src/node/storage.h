/* storage.h opens and wires together the layers below a node's front ends: the Raft cluster, the
 * chunk store, collection and objects. Both node.h and offline_node.h build on it.
 *
 * Threads: One thread opens and closes the storage. Each layer has its own rules for its use. */
#pragma once

#include "gc/gc.h"
#include "src/object/objects.h"

struct storage_settings {
    struct cluster_settings cluster;
    /* An open set, which must outlive the storage. With NULL, the folder is the only drive. */
    struct drive_set *drives;
    bool creates_packs;
    struct gc_settings gc;
    uint64_t upload_memory_bytes;
    struct slice master_key;     /* Or absent. */
    struct slice old_master_key; /* Or absent. */
};

/* A zeroed struct is closed. It must not move while it is open, since its layers point into it. */
struct storage {
    struct peers *peers;
    struct drive_set *own_drives; /* If the settings had none. */
    struct budget budget;
    struct disk_reserve reserve;
    struct replicas replicas;
    struct objects objects;
    struct gc *gc;
};

/* Registers the layers' handlers with the peers, and starts no thread: the caller runs
 * cluster_start next. Call storage_close afterwards, even if this fails. */
MUST_USE bool storage_open(struct storage *storage, const struct storage_settings *settings,
                           struct error *err);
/* Stops the peers, which the caller still has to free. */
void storage_close(struct storage *storage);
