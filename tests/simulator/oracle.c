#include "tests/simulator/oracle.h"

bool oracle_exists(const struct world *world G_GNUC_UNUSED, const struct world_drive *drive) {
    return !drive->is_gone;
}

bool oracle_is_up(const struct world *world, const struct world_drive *drive) {
    return oracle_exists(world, drive) && drive->is_up;
}

bool oracle_is_not_out(const struct world *world, const struct world_drive *drive) {
    return oracle_exists(world, drive) && !drive->is_out;
}

bool oracle_is_home(const struct world *world, const struct world_drive *drive) {
    return oracle_is_not_out(world, drive) && !drive->is_draining;
}

bool oracle_takes_data(const struct world *world, const struct world_drive *drive) {
    return oracle_is_up(world, drive) && !drive->is_draining && !world_is_full(world, drive);
}

/* The drives, nodes or zones that an extent lies in, each with the positions that it holds. */
struct domains {
    size_t count;
    size_t ids[SHARDS_MAX];
    unsigned positions[SHARDS_MAX];
};

static void note_position(struct domains *domains, size_t id, size_t position) {
    size_t i = 0;
    while (i < domains->count && domains->ids[i] != id)
        i++;
    domains->count += i == domains->count;
    domains->ids[i] = id;
    domains->positions[i] |= 1U << position;
}

// NOLINTNEXTLINE(misc-no-recursion): It is as deep as the failures are many.
static bool survives_any(const struct domains *domains, size_t first, int failures, unsigned alive,
                         int needed) {
    if (__builtin_popcount(alive) < needed)
        return false;
    for (size_t i = first; failures && i < domains->count; i++)
        if (!survives_any(domains, i + 1, failures - 1, alive & ~domains->positions[i], needed))
            return false;
    return true;
}

static int count_failures(const struct domains *domains, unsigned alive, int needed) {
    int failures = WORLD_PARITY_MAX;
    while (failures >= 0 && !survives_any(domains, 0, failures, alive, needed))
        failures--;
    return failures;
}

struct protection oracle_survived(const struct world *world, const struct world_extent *extent,
                                  world_filter *counts) {
    struct domains drives = {0};
    struct domains nodes = {0};
    struct domains zones = {0};
    unsigned alive = 0;
    for (size_t i = 0; i < extent->row.count; i++) {
        size_t index = world_index(world, extent->row.shards[i].drive);
        const struct world_drive *drive = &world->drives[index];
        if (!counts(world, drive) || !(extent->files[index] & world_file_bit(&extent->row, i)))
            continue;
        alive |= 1U << i;
        note_position(&drives, index, i);
        note_position(&nodes, drive->node, i);
        note_position(&zones, drive->zone, i);
    }
    int needed = (int)MAX(extent->row.data_shards, 1);
    return (struct protection){count_failures(&drives, alive, needed),
                               count_failures(&nodes, alive, needed),
                               count_failures(&zones, alive, needed)};
}

static struct protection count_domains(const struct world *world, world_filter *counts) {
    int drives = 0;
    uint64_t nodes = 0;
    uint64_t zones = 0;
    for (const struct world_drive *drive = world->drives;
         drive < world->drives + world->drive_count; drive++) {
        if (drive->is_draining || !counts(world, drive))
            continue;
        drives++;
        nodes |= (uint64_t)1 << drive->node;
        zones |= (uint64_t)1 << drive->zone;
    }
    return (struct protection){drives, __builtin_popcountll(nodes), __builtin_popcountll(zones)};
}

struct protection oracle_promised(const struct world *world) {
    struct protection has = count_domains(world, oracle_exists);
    return (struct protection){CLAMP(has.drives - 1, 0, (int)world->parity), has.nodes >= 3,
                               has.zones >= 3};
}

bool oracle_reaches_either(struct protection have, struct protection first,
                           struct protection second) {
    return have.drives >= MIN(first.drives, second.drives) &&
           have.nodes >= MIN(first.nodes, second.nodes) &&
           have.zones >= MIN(first.zones, second.zones);
}

struct spread oracle_spread(const struct world *world, const struct shard_layout *row) {
    size_t nodes[MEMBERS_MAX] = {0};
    size_t zones[WORLD_ZONES_MAX] = {0};
    struct spread most = {0};
    for (size_t i = 0; i < row->count; i++) {
        const struct world_drive *drive = world_drive(world, row->shards[i].drive);
        nodes[drive->node]++;
        zones[drive->zone]++;
        most.per_node = MAX(most.per_node, nodes[drive->node]);
        most.per_zone = MAX(most.per_zone, zones[drive->zone]);
    }
    return most;
}

/* Nodes lie within zones, so taking each drive that fits finds a placement if there is any. */
static bool can_place(const struct world *world, world_filter *is_usable, size_t count,
                      struct spread spread) {
    size_t nodes[MEMBERS_MAX] = {0};
    size_t zones[WORLD_ZONES_MAX] = {0};
    for (const struct world_drive *drive = world->drives;
         count && drive < world->drives + world->drive_count; drive++) {
        if (nodes[drive->node] == spread.per_node || zones[drive->zone] == spread.per_zone ||
            !is_usable(world, drive))
            continue;
        nodes[drive->node]++;
        zones[drive->zone]++;
        count--;
    }
    return count == 0;
}

struct optimum oracle_optimum(const struct world *world, world_filter *is_usable) {
    struct protection promised = oracle_promised(world);
    struct protection has = count_domains(world, is_usable);
    struct optimum best = {.protection = {MIN(promised.drives, has.drives - 1),
                                          MIN(promised.nodes, has.nodes - 1),
                                          MIN(promised.zones, has.zones - 1)}};
    struct spread widest = {best.protection.nodes > 0 ? world->parity : SHARDS_MAX,
                            best.protection.zones > 0 ? world->parity : SHARDS_MAX};
    size_t count = DATA_SHARDS_MAX + world->parity;
    while (!can_place(world, is_usable, count, widest))
        count--;
    best.geometry = (struct geometry){count > world->parity ? count - world->parity : 1, count};
    best.spread.per_zone = widest.per_zone;
    while (!can_place(world, is_usable, count, best.spread))
        best.spread.per_node++;
    best.spread.per_zone = 0;
    while (!can_place(world, is_usable, count, best.spread))
        best.spread.per_zone++;
    return best;
}

void oracle_fair_shares(const struct world *world, const struct optimum *optimum, size_t extents,
                        size_t *shares) {
    size_t nodes[MEMBERS_MAX] = {0};
    size_t zones[WORLD_ZONES_MAX] = {0};
    memset(shares, 0, world->drive_count * sizeof *shares);
    for (size_t dealt = 0; dealt < extents * optimum->geometry.count; dealt++) {
        size_t best = world->drive_count;
        for (size_t i = 0; i < world->drive_count; i++) {
            const struct world_drive *drive = &world->drives[i];
            if (!oracle_is_home(world, drive) || shares[i] == extents ||
                nodes[drive->node] == extents * optimum->spread.per_node ||
                zones[drive->zone] == extents * optimum->spread.per_zone)
                continue;
            if (best == world->drive_count ||
                (shares[i] + 1) * world->drives[best].weight < (shares[best] + 1) * drive->weight)
                best = i;
        }
        g_assert(best < world->drive_count);
        shares[best]++;
        nodes[world->drives[best].node]++;
        zones[world->drives[best].zone]++;
    }
}
