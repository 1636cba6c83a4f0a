#include "src/layout/shard_plan.h"

#include "src/layout/homes.h"
#include "src/layout/mix.h"

struct geometry shard_plan_geometry_in(struct drive_tree *tree, struct protection promised,
                                       size_t parity) {
    /* Without parity, cutting saves nothing and lets every drive's loss cost every extent. */
    size_t widest = parity ? MIN(DATA_SHARDS_MAX + parity, SHARDS_MAX) : 1;
    size_t room = drive_tree_limit(tree, drive_tree_allowed(tree, promised, parity));
    size_t count = MIN(room, widest);
    return (struct geometry){count > parity ? count - parity : 1, count};
}

struct geometry shard_plan_geometry(const struct topology *topology, drive_filter *is_usable) {
    g_autofree struct drive_tree *tree = drive_tree_new(topology, is_usable);
    return shard_plan_geometry_in(tree, protection_promised(topology), topology->parity);
}

struct shard_layout shard_plan_new(const struct topology *topology, uint64_t extent) {
    struct protection promised = protection_promised(topology);
    g_autofree struct drive_tree *takers = drive_tree_new(topology, topology_drive_takes_data);
    struct geometry geometry = shard_plan_geometry_in(takers, promised, topology->parity);
    struct vacancy vacancy = {.allowed = drive_tree_allowed(takers, promised, topology->parity)};
    g_autofree struct drive_tree *tree = drive_tree_new(topology, drive_is_home);
    struct spread lasting = drive_tree_allowed(tree, promised, topology->parity);
    struct homes homes = homes_find(tree, extent, geometry.count, lasting);
    struct shard_layout layout = {.data_shards = geometry.data_shards, .count = geometry.count};
    for (size_t i = 0; i < geometry.count; i++) {
        const struct topology_drive *drive = homes_pick(&homes, topology, &vacancy);
        g_assert(drive);
        drive_group_add(&vacancy.taken, drive);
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
