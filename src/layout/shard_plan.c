#include "src/layout/shard_plan.h"

#include "src/layout/homes.h"
#include "src/layout/mix.h"

static struct geometry find_geometry(const struct topology *topology, drive_filter *is_usable,
                                     struct spread *allowed) {
    g_autofree struct drive_tree *tree = drive_tree_new(topology, is_usable);
    size_t parity = MIN(topology->parity, SHARDS_MAX - 1);
    *allowed = drive_tree_allowed(tree, protection_promised(topology), parity);
    /* Without parity, cutting saves nothing and lets every drive's loss cost every extent. */
    size_t widest = parity ? MIN(DATA_SHARDS_MAX + parity, SHARDS_MAX) : 1;
    size_t room = drive_tree_limit(tree, *allowed);
    size_t count = MIN(room, widest);
    return (struct geometry){count > parity ? count - parity : 1, count};
}

struct geometry shard_plan_geometry(const struct topology *topology, drive_filter *is_usable) {
    struct spread allowed;
    return find_geometry(topology, is_usable, &allowed);
}

struct shard_layout shard_plan_new(const struct topology *topology, uint64_t extent) {
    struct vacancy vacancy = {0};
    struct geometry geometry = find_geometry(topology, topology_drive_takes_data, &vacancy.allowed);
    g_autofree struct drive_tree *tree = drive_tree_new(topology, drive_is_home);
    struct spread lasting =
        drive_tree_allowed(tree, protection_promised(topology), topology->parity);
    struct homes homes = homes_find(tree, extent, geometry.count, lasting);
    struct shard_layout layout = {.data_shards = geometry.data_shards, .count = geometry.count};
    for (size_t i = 0; i < geometry.count; i++) {
        const struct topology_drive *drive = homes_pick(&homes, topology, &vacancy);
        g_assert(drive);
        drive_list_add(&vacancy.taken, drive);
        /* Only data shards are read, so large drives must not always come first. */
        layout.shards[(mix_64(extent) % geometry.count + i) % geometry.count].drive = drive->id;
    }
    return layout;
}

static bool is_staying(const struct topology_drive *drive) {
    return !drive->is_draining;
}

bool shard_plan_wants_everything(const struct topology *topology) {
    return shard_plan_geometry(topology, is_staying).data_shards > 1;
}
