#include "tests/simulator/world.h"

size_t world_below(struct world *world, size_t limit) {
    return (size_t)g_rand_int_range(world->random, 0, (gint32)limit);
}

uint64_t world_new_id(struct world *world) {
    uint64_t high = g_rand_int(world->random);
    return high << 31 ^ g_rand_int(world->random);
}

void world_add_drive(struct world *world, size_t node) {
    static const uint64_t terabytes[] = {1, 2, 4, 4, 4, 4, 8, 8, 12, 20};
    size_t siblings = 0;
    for (size_t i = 0; i < world->drive_count; i++)
        siblings += world->drives[i].node == node && !world->drives[i].is_gone;
    if (world->drive_count == ROSTER_DRIVES_MAX || siblings == WORLD_NODE_DRIVES_MAX)
        return;
    world->drives[world->drive_count++] = (struct world_drive){
        .node = node,
        .zone = world->node_zones[node],
        .weight = terabytes[world_below(world, G_N_ELEMENTS(terabytes))] * MIB,
        .is_up = true,
    };
}

void world_add_node(struct world *world, size_t drives) {
    if (world->node_count == MEMBERS_MAX)
        return;
    size_t node = world->node_count++;
    world->node_zones[node] = world_below(world, world->zone_count);
    for (size_t i = 0; i < drives; i++)
        world_add_drive(world, node);
}

/* Small stores are the commonest, and have the most corners. */
static void add_nodes(struct world *world) {
    static const size_t most_nodes[] = {1, 3, 3, 6, 6, 12, 16, MEMBERS_MAX};
    static const size_t most_drives[] = {1, 2, 3, 6, WORLD_NODE_DRIVES_MAX};
    size_t nodes = 1 + world_below(world, most_nodes[world_below(world, G_N_ELEMENTS(most_nodes))]);
    size_t drives = most_drives[world_below(world, G_N_ELEMENTS(most_drives))];
    bool are_alike = world_below(world, 2);
    for (size_t i = 0; i < nodes; i++)
        world_add_node(world, are_alike ? drives : 1 + world_below(world, drives));
}

/* Half of the stores have so little room that drives fill up. */
static void set_capacity(struct world *world) {
    double weight = 0;
    for (size_t i = 0; i < world->drive_count; i++)
        weight += (double)world->drives[i].weight;
    double room = world_below(world, 2) ? g_rand_double_range(world->random, 1.5, 5) : 1000;
    world->capacity_per_weight = room * (double)world->extent_count * WORLD_EXTENT_SIZE / weight;
}

struct world *world_new(const struct decisions *decisions, uint32_t seed, struct outcome *outcome) {
    struct world *world = g_new0(struct world, 1);
    world->decisions = decisions;
    world->outcome = outcome;
    world->random = g_rand_new_with_seed(seed);
    world->first_id = world_new_id(world);
    world->parity = 1 + world_below(world, WORLD_PARITY_MAX);
    world->zone_count = world_below(world, 2) ? 1 : 2 + world_below(world, WORLD_ZONES_MAX - 1);
    add_nodes(world);
    /* It takes many extents to tell imbalance from chance. */
    world->extent_count = world->drive_count <= 32 && !world_below(world, 8) ? 300 : 16;
    world->extents = g_new0(struct world_extent, world->extent_count);
    set_capacity(world);
    for (size_t i = 0; i < WORLD_PAST_TOPOLOGIES; i++) {
        world_topology(world);
        world->past[i] = g_steal_pointer(&world->topology);
    }
    return world;
}

void world_free(struct world *world) {
    for (size_t i = 0; i < WORLD_PAST_TOPOLOGIES; i++)
        g_free(world->past[i]);
    g_clear_pointer(&world->errands, g_array_unref);
    g_free(world->topology);
    g_free(world->extents);
    g_rand_free(world->random);
    g_free(world);
}

bool world_is_full(const struct world *world, const struct world_drive *drive) {
    return drive->is_stuffed ||
           (double)drive->used >= world->capacity_per_weight * (double)drive->weight;
}

const struct topology *world_topology(struct world *world) {
    if (world->topology)
        return world->topology;
    struct topology *topology =
        g_malloc(sizeof *topology + world->drive_count * sizeof *topology->drives);
    *topology = (struct topology){.parity = world->parity};
    for (size_t i = 0; i < world->drive_count; i++) {
        const struct world_drive *drive = &world->drives[i];
        if (drive->is_gone)
            continue;
        topology->drives[topology->count++] = (struct topology_drive){
            .id = world->first_id + i,
            .node = drive->node + 1,
            .zone = drive->zone,
            .weight = drive->weight,
            .is_up = drive->is_up,
            .is_full = world_is_full(world, drive),
            .is_draining = drive->is_draining,
            .is_out = drive->is_out,
        };
    }
    return world->topology = topology;
}

void world_changed(struct world *world) {
    g_clear_pointer(&world->topology, g_free);
}

void world_remember(struct world *world) {
    struct topology **past = &world->past[world_below(world, WORLD_PAST_TOPOLOGIES)];
    g_free(*past);
    world_topology(world);
    *past = g_steal_pointer(&world->topology);
}

static void count_use(struct world *world, const struct shard_layout *row, bool is_added) {
    for (size_t i = 0; i < row->count; i++) {
        struct world_drive *drive = &world->drives[world_index(world, row->shards[i].drive)];
        uint64_t size = WORLD_EXTENT_SIZE / row->data_shards;
        bool was_full = world_is_full(world, drive);
        drive->used = is_added ? drive->used + size : drive->used - size;
        if (was_full != world_is_full(world, drive))
            world_changed(world);
    }
}

static uint16_t find_named_files(const struct shard_layout *row, uint64_t drive) {
    uint16_t files = 0;
    for (size_t i = 0; i < row->count; i++)
        files |= row->shards[i].drive == drive ? world_file_bit(row, i) : 0;
    return files;
}

void world_set_row(struct world *world, struct world_extent *extent,
                   const struct shard_layout *row) {
    for (size_t i = 0; i < extent->row.count; i++) {
        uint64_t drive = extent->row.shards[i].drive;
        extent->files[world_index(world, drive)] &= find_named_files(row, drive);
    }
    count_use(world, &extent->row, false);
    extent->row = *row;
    count_use(world, row, true);
}

static void describe(const struct world *world, GString *out) {
    g_string_append_printf(out, "Parity %zu. %zu data shards, on the drives", world->parity,
                           world->subject.data_shards);
    for (size_t i = 0; i < world->subject.count; i++)
        g_string_append_printf(out, " %zu%s", world_index(world, world->subject.shards[i].drive),
                               world->subject.shards[i].is_damaged ? " (damaged)" : "");
    for (size_t i = 0; i < world->drive_count; i++) {
        const struct world_drive *drive = &world->drives[i];
        if (!drive->is_gone)
            g_string_append_printf(out, "\ndrive %zu: node %zu, zone %zu, weight %u%s%s%s%s", i,
                                   drive->node, drive->zone, (unsigned)(drive->weight / MIB),
                                   drive->is_up ? "" : ", down", drive->is_out ? ", out" : "",
                                   drive->is_draining ? ", draining" : "",
                                   world_is_full(world, drive) ? ", full" : "");
    }
}

void world_require(struct world *world, bool holds, const char *rule) {
    if (holds || world_has_failed(world))
        return;
    g_autoptr(GString) scene = g_string_new(NULL);
    describe(world, scene);
    g_strlcpy(world->outcome->scene, scene->str, sizeof world->outcome->scene);
    world->outcome->violation = rule;
}

bool world_has_failed(const struct world *world) {
    return world->outcome->violation != NULL;
}
