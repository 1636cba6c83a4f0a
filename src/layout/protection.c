#include "src/layout/protection.h"

#include "src/layout/drive_tree.h"

/* A store promises to survive a node, or a zone, once it has this many. */
enum {
    DOMAINS_FOR_PROMISE = 3
};

/* The shards in each node, or in each zone. */
struct loads {
    size_t count;
    uint64_t ids[SHARDS_MAX];
    int shards[SHARDS_MAX];
};

static void add_load(struct loads *loads, uint64_t id) {
    size_t i = 0;
    while (i < loads->count && loads->ids[i] != id)
        i++;
    loads->count = MAX(loads->count, i + 1);
    loads->ids[i] = id;
    loads->shards[i]++;
}

/* The worst failures are those that take the most shards. */
static int count_survived(struct loads *loads, int spare_shards) {
    for (int survived = 0;; survived++) {
        int *most = loads->shards;
        for (size_t i = 1; i < loads->count; i++)
            if (loads->shards[i] > *most)
                most = &loads->shards[i];
        if (!*most || *most > spare_shards)
            return survived;
        spare_shards -= *most;
        *most = 0;
    }
}

static struct protection measure(const struct topology *topology, const struct shard_layout *layout,
                                 drive_filter *counts) {
    struct loads nodes = {0};
    struct loads zones = {0};
    int spare_shards = -(int)layout->data_shards;
    for (size_t i = 0; i < layout->count; i++) {
        const struct topology_drive *drive = topology_find(topology, layout->shards[i].drive);
        if (!drive || !counts(drive) || layout->shards[i].is_damaged)
            continue;
        spare_shards++;
        add_load(&nodes, drive->node);
        add_load(&zones, drive->zone);
    }
    if (spare_shards < 0 || !nodes.count)
        return (struct protection){-1, -1, -1};
    return (struct protection){spare_shards, count_survived(&nodes, spare_shards),
                               count_survived(&zones, spare_shards)};
}

static bool is_up(const struct topology_drive *drive) {
    return drive->is_up;
}

static bool is_not_out(const struct topology_drive *drive) {
    return !drive->is_out;
}

struct protection protection_of(const struct topology *topology,
                                const struct shard_layout *layout) {
    return measure(topology, layout, is_up);
}

struct protection protection_expected(const struct topology *topology,
                                      const struct shard_layout *layout) {
    return measure(topology, layout, is_not_out);
}

static struct protection find_most(const struct topology *topology, drive_filter *counts,
                                   size_t domains_needed) {
    struct loads nodes = {0};
    struct loads zones = {0};
    size_t drives = 0;
    for (const struct topology_drive *drive = topology->drives;
         drive < topology->drives + topology->count; drive++) {
        if (drive->is_draining || !counts(drive))
            continue;
        drives++;
        if (nodes.count < domains_needed)
            add_load(&nodes, drive->node);
        if (zones.count < domains_needed)
            add_load(&zones, drive->zone);
    }
    int parity = (int)MIN(topology->parity, MAX(drives, 1) - 1);
    return (struct protection){parity, parity && nodes.count == domains_needed,
                               parity && zones.count == domains_needed};
}

static bool is_any(const struct topology_drive *drive G_GNUC_UNUSED) {
    return true;
}

struct protection protection_promised(const struct topology *topology) {
    return find_most(topology, is_any, DOMAINS_FOR_PROMISE);
}

struct protection protection_reachable(const struct topology *topology) {
    return protection_least(protection_promised(topology), find_most(topology, is_up, 2));
}

bool protection_covers(struct protection have, struct protection want) {
    return have.drives >= want.drives && have.nodes >= want.nodes && have.zones >= want.zones;
}

struct protection protection_least(struct protection first, struct protection second) {
    return (struct protection){MIN(first.drives, second.drives), MIN(first.nodes, second.nodes),
                               MIN(first.zones, second.zones)};
}
