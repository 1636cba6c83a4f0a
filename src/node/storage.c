#include "src/node/storage.h"

#include "raft/membership/membership.h"
#include "src/placement/chunk_rpc.h"
#include "src/projector/processors.h"

enum {
    MEMORY_PATIENCE_MS = 5000
};

bool storage_open(struct storage *storage, const struct storage_settings *settings,
                  struct error *err) {
    struct copies *copies = &storage->copies;
    storage->peers = settings->cluster.peers;
    storage->budget.limit = settings->upload_memory_bytes;
    storage->budget.patience_ms = MEMORY_PATIENCE_MS;
    storage->budget.room = &storage->room;
    storage->room.folder = settings->cluster.folder;
    storage->room.uploads = &storage->budget;
    copies->room = &storage->room;
    if (!cluster_open(&settings->cluster, &copies->cluster, err) ||
        !blobs_open(storage->room.folder, settings->creates_packs, &copies->blobs, err))
        return false;
    storage->gc = gc_new(copies->cluster, copies->blobs, settings->gc);
    storage->objects = (struct objects){copies->cluster,
                                        copies,
                                        &gc_collector(storage->gc)->pins,
                                        &storage->budget,
                                        settings->cluster.wall_ms,
                                        processors_take_notice,
                                        settings->master_key};
    holder_serve(copies);
    peers_handle(storage->peers, CALL_JOIN, membership_handle_join, copies->cluster);
    return true;
}

void storage_close(struct storage *storage) {
    peers_stop(storage->peers);
    gc_free(storage->gc);
    blobs_close(storage->copies.blobs);
    cluster_close(storage->copies.cluster);
    *storage = (struct storage){0};
}
