#include "src/node/offline_node.h"

#include "src/base/clock.h"
#include "src/base/io/file_tree.h"
#include "src/node/folder/log_watermark.h"
#include "src/node/folder/readonly_mirror.h"
#include "src/pack/verify.h"

void offline_node_close(struct offline_node *node) {
    storage_close(&node->storage);
    g_clear_pointer(&node->peers, peers_free);
}

static bool open_stores(struct offline_node *node, uint64_t node_id,
                        struct cluster_settings cluster, struct error *err) {
    node->peers = peers_new(&(struct hello){.node_id = node_id}, NULL);
    cluster.peers = node->peers;
    cluster.wall_ms = clock_wall_ms;
    return storage_open(&node->storage, &(struct storage_settings){.cluster = cluster}, err);
}

bool offline_node_open(struct offline_node *node, struct data_folder *folder,
                       enum consensus_origin origin, struct error *err) {
    struct cluster_settings cluster = {
        .folder = folder->path, .origin = origin, .format = data_folder_format(folder)};
    return data_folder_require_stores(folder, origin != ORIGIN_RESTORE, err) &&
           log_watermark_read(folder, &cluster.watermark_index, err) &&
           open_stores(node, folder->node_id, cluster, err);
}

static bool open_mirrored_stores(struct offline_node *node, uint64_t node_id,
                                 struct readonly_mirror_use use, struct error *index_fault,
                                 struct error *err) {
    struct cluster_settings cluster = {.folder = MIRROR_PATH, .read_only = true};
    if (!g_file_test(MIRROR_PATH "/index/CURRENT", G_FILE_TEST_EXISTS))
        error_fill(index_fault, ERR_CORRUPT, false, "the index is missing");
    if (open_stores(node, node_id, cluster, err) &&
        (!use.needs_sound_index || verify_index(node->storage.replicas.chunk_store, err)))
        return true;
    if (!node->storage.replicas.cluster || index_fault->cause[0])
        return false;
    *index_fault = *err;
    offline_node_close(node);
    return file_tree_delete(MIRROR_PATH "/index", err) && open_stores(node, node_id, cluster, err);
}

bool offline_node_open_mirror(struct offline_node *node, const struct data_folder *folder,
                              struct readonly_mirror_use use, struct mirror_faults *faults,
                              struct error *err) {
    *faults = (struct mirror_faults){0};
    uint64_t watermark_index;
    if (!log_watermark_read(folder, &watermark_index, err) ||
        !readonly_mirror_enter(folder->path, err) ||
        !open_mirrored_stores(node, folder->node_id, use, &faults->index, err))
        return false;
    if ((use.applies_log && !cluster_replay_offline(node->storage.objects.cluster, MIRROR_PATH,
                                                    watermark_index, err)) ||
        !readonly_mirror_require_whole(err))
        faults->log = *err;
    return true;
}
