#include "src/node/offline_node.h"

#include "src/base/clock.h"
#include "src/base/io/file_tree.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/folder/readonly_mirror.h"
#include "src/pack/verify.h"

void lone_node_close(struct lone_node *node) {
    storage_close(&node->storage);
    g_clear_pointer(&node->peers, peers_free);
}

static bool open_stores(struct lone_node *node, uint64_t node_id, struct cluster_settings cluster,
                        struct error *err) {
    node->peers = peers_new(&(struct hello){.node_id = node_id}, NULL);
    cluster.peers = node->peers;
    cluster.wall_ms = clock_wall_ms;
    return storage_open(&node->storage, &(struct storage_settings){.cluster = cluster}, err);
}

bool lone_node_open(struct lone_node *node, struct data_folder *folder,
                    enum consensus_origin origin, struct error *err) {
    struct cluster_settings cluster = {
        .folder = folder->path, .origin = origin, .format = data_folder_format(folder)};
    return data_folder_require_stores(folder, origin != ORIGIN_RESTORE, err) &&
           witness_read(folder, &cluster.witnessed_index, err) &&
           open_stores(node, folder->node_id, cluster, err);
}

static bool open_shadow_stores(struct lone_node *node, uint64_t node_id, struct shadow_use use,
                               struct error *lacks_index, struct error *err) {
    struct cluster_settings cluster = {.folder = SHADOW_PATH, .read_only = true};
    if (!g_file_test(SHADOW_PATH "/index/CURRENT", G_FILE_TEST_EXISTS))
        error_fill(lacks_index, ERR_CORRUPT, false, "the index is missing");
    if (open_stores(node, node_id, cluster, err) &&
        (!use.needs_sound_index || verify_index(node->storage.copies.blobs, err)))
        return true;
    if (!node->storage.copies.cluster || lacks_index->cause[0])
        return false;
    *lacks_index = *err;
    lone_node_close(node);
    return tree_delete(SHADOW_PATH "/index", err) && open_stores(node, node_id, cluster, err);
}

bool lone_node_open_shadow(struct lone_node *node, const struct data_folder *folder,
                           struct shadow_use use, struct lacks *lacks, struct error *err) {
    *lacks = (struct lacks){0};
    uint64_t witnessed_index;
    if (!witness_read(folder, &witnessed_index, err) || !shadow_enter(folder->path, err) ||
        !open_shadow_stores(node, folder->node_id, use, &lacks->index, err))
        return false;
    if ((use.applies_log &&
         !cluster_backfill(node->storage.objects.cluster, SHADOW_PATH, witnessed_index, err)) ||
        !shadow_require_whole(err))
        lacks->log = *err;
    return true;
}
