#include "tests/simulator/faults.h"

#include "tests/simulator/healers.h"
#include "tests/simulator/oracle.h"

enum reach {
    REACH_DRIVE,
    REACH_NODE,
    REACH_ZONE,
};

/* Each returns whether it has changed anything. */
typedef bool change_fn(struct world_drive *drive);

static bool go_down(struct world_drive *drive) {
    bool was_up = drive->is_up;
    drive->is_up = false;
    /* Nobody waits for a drive that was to leave anyway. */
    drive->is_out |= drive->is_draining;
    return was_up;
}

static bool go_out(struct world_drive *drive) {
    bool was_out = drive->is_out;
    drive->is_up = false;
    drive->is_out = true;
    return !was_out;
}

static bool come_back(struct world_drive *drive) {
    bool was_up = drive->is_up;
    drive->is_up = true;
    drive->is_out = false;
    return !was_up;
}

static bool vanish(struct world_drive *drive) {
    drive->is_gone = true;
    return true;
}

static bool drain(struct world_drive *drive) {
    bool was_draining = drive->is_draining;
    drive->is_draining = true;
    drive->is_out = !drive->is_up;
    return !was_draining;
}

static bool fill_or_empty(struct world_drive *drive) {
    drive->is_stuffed = !drive->is_stuffed;
    return true;
}

static bool is_down(const struct world *world, const struct world_drive *drive) {
    return oracle_exists(world, drive) && !drive->is_up;
}

/* Returns NULL if none passes. */
static struct world_drive *choose_drive(struct world *world, world_filter *filter) {
    size_t first = world_below(world, world->drive_count);
    for (size_t i = 0; i < world->drive_count; i++) {
        struct world_drive *drive = &world->drives[(first + i) % world->drive_count];
        if (filter(world, drive))
            return drive;
    }
    return NULL;
}

static bool is_within(const struct world_drive *drive, const struct world_drive *centre,
                      enum reach reach) {
    if (reach == REACH_DRIVE)
        return drive == centre;
    return reach == REACH_NODE ? drive->node == centre->node : drive->zone == centre->zone;
}

static bool has_drive_beyond(const struct world *world, const struct world_drive *centre,
                             enum reach reach) {
    for (const struct world_drive *drive = world->drives;
         drive < world->drives + world->drive_count; drive++)
        if (!drive->is_gone && !drive->is_draining && !is_within(drive, centre, reach))
            return true;
    return false;
}

static const struct {
    change_fn *change;
    world_filter *victims;
    size_t odds[3]; /* By reach. */
} changes[] = {
    {go_down, oracle_is_up, {12, 6, 3}}, {go_out, is_down, {8, 4, 2}},
    {come_back, is_down, {14, 12, 12}},  {vanish, oracle_exists, {4, 1, 1}},
    {drain, oracle_exists, {4, 1, 0}},   {fill_or_empty, oracle_exists, {4, 1, 0}},
};

static bool change_drives(struct world *world) {
    size_t kind = world_below(world, G_N_ELEMENTS(changes));
    enum reach reach = (enum reach)world_below(world, 3);
    while (world_below(world, 16) >= changes[kind].odds[reach]) {
        kind = world_below(world, G_N_ELEMENTS(changes));
        reach = (enum reach)world_below(world, 3);
    }
    const struct world_drive *centre = choose_drive(world, changes[kind].victims);
    bool is_lasting = changes[kind].change == vanish || changes[kind].change == drain;
    if (!centre || (is_lasting && !has_drive_beyond(world, centre, reach)))
        return false;
    bool has_changed = false;
    for (struct world_drive *drive = world->drives; drive < world->drives + world->drive_count;
         drive++)
        if (!drive->is_gone && is_within(drive, centre, reach))
            has_changed |= changes[kind].change(drive);
    return has_changed;
}

static bool rot(struct world *world) {
    struct world_extent *extent = &world->extents[world_below(world, world->extent_count)];
    if (!extent->row.count)
        return false;
    struct shard *shard = &extent->row.shards[world_below(world, extent->row.count)];
    shard->is_damaged = true;
    extent->files[world_index(world, shard->drive)] = 0;
    return true;
}

static bool add_drives(struct world *world) {
    size_t before = world->drive_count;
    if (world_below(world, 4))
        world_add_drive(world, world_below(world, world->node_count));
    else
        world_add_node(world, 1 + world_below(world, 3));
    return world->drive_count > before;
}

static bool replace_drive(struct world *world) {
    struct world_drive *old = choose_drive(world, is_down);
    if (!old || world->drive_count == ROSTER_DRIVES_MAX)
        return false;
    vanish(old);
    world_add_drive(world, old->node);
    return true;
}

static bool change_parity(struct world *world) {
    size_t before = world->parity;
    world->parity = 1 + world_below(world, WORLD_PARITY_MAX);
    return world->parity != before;
}

static bool crash(struct world *world) {
    uint64_t before = world->outcome->abandoned;
    healers_crash(world);
    return world->outcome->abandoned > before;
}

static const struct {
    bool (*inject)(struct world *world);
    size_t percent;
} faults[] = {
    {change_drives, 64}, {rot, 16},          {add_drives, 6},
    {replace_drive, 4},  {change_parity, 3}, {crash, 7},
};

bool faults_inject(struct world *world) {
    size_t kind = 0;
    for (size_t roll = world_below(world, 100); roll >= faults[kind].percent; kind++)
        roll -= faults[kind].percent;
    world_changed(world);
    return faults[kind].inject(world);
}

void faults_end_outages(struct world *world) {
    for (size_t i = 0; i < world->drive_count; i++)
        if (!world->drives[i].is_up)
            (world_below(world, 3) ? come_back : go_out)(&world->drives[i]);
    world_changed(world);
}

void faults_end_all(struct world *world) {
    for (size_t i = 0; i < world->drive_count; i++) {
        come_back(&world->drives[i]);
        world->drives[i].is_stuffed = false;
    }
    world->capacity_per_weight *= 1000;
    world_changed(world);
}

void faults_end_drains(struct world *world) {
    for (size_t i = 0; i < world->drive_count; i++)
        world->drives[i].is_gone |= world->drives[i].is_draining && !world->drives[i].used;
    world_changed(world);
}
