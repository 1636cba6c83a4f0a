#include "src/cli/node.h"

#include "src/base/clock.h"
#include "src/base/file.h"
#include "src/cli/ballast.h"
#include "src/cli/witness.h"

enum {
    ADMIN_CONNECTIONS_MAX = 64,
    MEMORY_PATIENCE_MS = 5 * SECOND_MS,
    DRAIN_PATIENCE_MS = 30 * SECOND_MS,
    ADMIN_DRAIN_PATIENCE_MS = 5 * SECOND_MS,
};

static bool choose_reserve(const char *path, uint64_t *bytes, struct error *err) {
    if (*bytes != RESERVE_AUTO)
        return true;
    struct disk_space space;
    if (!disk_measure(path, &space, err))
        return false;
    *bytes = CLAMP(space.total_bytes / 20, 64 * MIB, GIB);
    return true;
}

static bool open_stores(struct node *node, const struct node_settings *settings,
                        struct data_folder *folder, struct error *err) {
    struct cluster_settings cluster = {
        .folder = folder->path,
        .node_id = folder->node_id,
        .create = folder->is_new,
        .wall_ms = clock_wall_ms,
        .read_only = settings->read_only,
    };
    /* The ballast comes first, since opening a store needs room. */
    return ballast_adjust(folder->path, node->upkeep.reserve_bytes, false, err) &&
           witness_read(folder, &cluster.witnessed_index, err) &&
           cluster_open(&cluster, &node->objects.cluster, err) &&
           blobs_open(folder->path, folder->is_new, &node->objects.blobs, err) &&
           data_folder_finish(folder, err);
}

static bool start_storage(struct node *node, const struct node_settings *settings,
                          struct data_folder *folder, struct error *err) {
    struct objects *objects = &node->objects;
    node->budget.limit = settings->upload_memory_bytes;
    node->budget.patience_ms = MEMORY_PATIENCE_MS;
    objects->budget = &node->budget;
    objects->folder = folder->path;
    node->upkeep = (struct upkeep){
        .folder = folder, .objects = objects, .reserve_bytes = settings->disk_reserve_bytes};
    if (!choose_reserve(folder->path, &node->upkeep.reserve_bytes, err) ||
        !open_stores(node, settings, folder, err))
        return false;
    node->gc = gc_new(objects->cluster, objects->blobs, settings->gc);
    objects->pins = &gc_collector(node->gc)->pins;
    if (!settings->read_only) {
        upkeep_start(&node->upkeep);
        gc_start(node->gc);
    }
    return true;
}

bool node_start(struct node *node, const struct node_settings *settings, struct data_folder *folder,
                struct error *err) {
    struct http_limits admin_limits = {ADMIN_CONNECTIONS_MAX, settings->s3_limits.timeout_ms};
    node->admin.root = settings->root;
    node->admin.read_only = settings->read_only;
    /* The admin listener comes first, so that a long recovery does not look like a hang. */
    if (!listener_open(settings->listen, &node->s3_listener, err) ||
        !listener_open(settings->admin_listen, &node->admin_listener, err) ||
        !http_server_start(node->admin_listener.fd, admin_limits, admin_front_end(&node->admin),
                           &node->admin_server, err) ||
        !start_storage(node, settings, folder, err))
        return false;
    node->s3 = (struct s3_service){
        .objects = &node->objects,
        .root = settings->root,
        .domain = settings->domain,
        .read_only = settings->read_only,
        .traffic = traffic_new(),
    };
    if (!http_server_start(node->s3_listener.fd, settings->s3_limits, s3_front_end(&node->s3),
                           &node->s3_server, err))
        return false;
    node->parts = (struct node_parts){&node->objects, node->gc, node->s3.traffic};
    node->admin.node = &node->parts;
    return true;
}

void node_stop(struct node *node) {
    node->admin.draining = true;
    if (node->gc)
        gc_interrupt(node->gc);
    http_server_stop(node->s3_server, DRAIN_PATIENCE_MS);
    http_server_stop(node->admin_server, ADMIN_DRAIN_PATIENCE_MS);
    gc_free(node->gc);
    upkeep_stop(&node->upkeep);
    blobs_close(node->objects.blobs);
    cluster_close(node->objects.cluster);
    g_clear_pointer(&node->s3.traffic, traffic_free);
}
