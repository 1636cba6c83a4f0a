#include "src/cli/node.h"

#include "src/base/clock.h"
#include "src/base/file.h"
#include "src/http/server.h"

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
    struct objects *objects = &node->objects;
    node->budget.limit = settings->upload_memory_bytes;
    node->budget.patience_ms = MEMORY_PATIENCE_MS;
    objects->budget = &node->budget;
    objects->folder = folder->path;
    objects->disk_reserve_bytes = settings->disk_reserve_bytes;
    struct cluster_settings cluster = {folder->path, folder->node_id, folder->is_new,
                                       clock_wall_ms};
    if (!choose_reserve(folder->path, &objects->disk_reserve_bytes, err) ||
        !cluster_open(&cluster, &objects->cluster, err) ||
        !blobs_open(folder->path, folder->is_new, &objects->blobs, err) ||
        !data_folder_finish(folder, err))
        return false;
    node->gc = gc_new(objects->cluster, objects->blobs, settings->gc);
    objects->pins = &gc_collector(node->gc)->pins;
    return true;
}

bool node_start(struct node *node, const struct node_settings *settings, struct data_folder *folder,
                struct error *err) {
    /* The admin listener comes first, so that a long recovery does not look like a hang. */
    node->admin.root = settings->root;
    if (!listener_open(settings->listen, &node->s3_listener, err) ||
        !listener_open(settings->admin_listen, &node->admin_listener, err) ||
        !http_server_start(node->admin_listener.fd, ADMIN_CONNECTIONS_MAX,
                           admin_front_end(&node->admin), &node->admin_server, err) ||
        !open_stores(node, settings, folder, err))
        return false;
    node->s3 = (struct s3_service){&node->objects, settings->root, settings->domain, traffic_new()};
    if (!http_server_start(node->s3_listener.fd, settings->connections_max, s3_front_end(&node->s3),
                           &node->s3_server, err))
        return false;
    gc_start(node->gc);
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
    blobs_close(node->objects.blobs);
    cluster_close(node->objects.cluster);
    g_clear_pointer(&node->s3.traffic, traffic_free);
}
