#include "src/node/storage.h"

#include "raft/membership/membership.h"
#include "src/object/crypto/key_holders.h"
#include "src/pack/verify.h"
#include "src/placement/chunks/chunk_rpc.h"
#include "src/placement/extents/chunk_search.h"
#include "src/placement/extents/shard_rpc.h"
#include "src/projector/processors.h"

enum {
    MEMORY_PATIENCE_MS = 5000
};

bool storage_open(struct storage *storage, const struct storage_settings *settings,
                  struct error *err) {
    struct replicas *replicas = &storage->replicas;
    storage->peers = settings->cluster.peers;
    storage->budget.limit = settings->upload_memory_bytes;
    storage->budget.patience_ms = MEMORY_PATIENCE_MS;
    storage->budget.reserve = &storage->reserve;
    storage->reserve.folder = settings->cluster.folder;
    storage->reserve.uploads = &storage->budget;
    replicas->reserve = &storage->reserve;
    g_autofree char *packs = folder_part_path(storage->reserve.folder, FOLDER_PART_PACKS);
    if (!settings->drives)
        storage->own_drives = drive_set_new(packs, peers_own_hello(storage->peers)->node_id);
    replicas->drives = settings->drives ? settings->drives : storage->own_drives;
    if (!cluster_open(&settings->cluster, &replicas->cluster, err) ||
        !chunk_store_open_on(storage->reserve.folder, replicas->drives, settings->creates_packs,
                             &replicas->chunk_store, err) ||
        !extent_store_open(replicas->drives, &replicas->extents, err))
        return false;
    storage->gc = gc_new(replicas, settings->gc);
    struct vault *vault =
        vault_new(replicas->cluster, settings->master_key, settings->old_master_key);
    storage->objects = (struct objects){replicas->cluster,
                                        replicas,
                                        &gc_collector(storage->gc)->pins,
                                        &storage->budget,
                                        settings->cluster.wall_ms,
                                        processors_on_change,
                                        vault,
                                        .actor = NULL};
    key_holders_announce(storage->peers, vault);
    chunk_rpc_serve(replicas);
    shard_rpc_serve(replicas);
    peers_handle(storage->peers, CALL_JOIN, membership_handle_join, replicas->cluster);
    return true;
}

void storage_close(struct storage *storage) {
    peers_stop(storage->peers);
    gc_free(storage->gc);
    vault_free(storage->objects.vault);
    chunk_search_release(&storage->replicas);
    extent_store_close(storage->replicas.extents);
    chunk_store_close(storage->replicas.chunk_store);
    cluster_close(storage->replicas.cluster);
    drive_set_free(storage->own_drives);
    *storage = (struct storage){0};
}
