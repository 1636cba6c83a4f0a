#include "tests/simulator/checks.h"

#include <math.h>

#include "tests/simulator/oracle.h"

static bool reaches(struct protection have, struct protection want) {
    return oracle_reaches_either(have, want, want);
}

static bool costs_more(const struct shard_layout *row, struct geometry geometry) {
    return row->count * geometry.data_shards > geometry.count * row->data_shards;
}

static bool has_geometry(const struct shard_layout *row, struct geometry geometry) {
    return row->count == geometry.count && row->data_shards == geometry.data_shards;
}

static bool has_spread(const struct world *world, const struct shard_layout *row,
                       struct spread want) {
    struct spread spread = oracle_spread(world, row);
    return spread.per_node <= want.per_node && spread.per_zone <= want.per_zone;
}

static bool all_pass(const struct world *world, const struct shard_layout *row,
                     world_filter *filter) {
    for (size_t i = 0; i < row->count; i++)
        if (!filter(world, world_drive(world, row->shards[i].drive)))
            return false;
    return true;
}

static bool is_staying(const struct world *world G_GNUC_UNUSED, const struct world_drive *drive) {
    return drive->is_gone || !drive->is_draining;
}

static bool every_home_passes(const struct world *world, world_filter *filter) {
    for (size_t i = 0; i < world->drive_count; i++)
        if (oracle_is_home(world, &world->drives[i]) && !filter(world, &world->drives[i]))
            return false;
    return true;
}

static void check_row(struct world *world, const struct world_extent *extent,
                      struct protection survived) {
    const struct shard_layout *row = &extent->row;
    for (size_t i = 0; i < row->count; i++)
        for (size_t j = 0; j < i; j++)
            world_require(world, row->shards[i].drive != row->shards[j].drive,
                          "a drive has two shards");
    struct protection told = protection_of(world_topology(world), row);
    struct protection tried = {WORLD_PARITY_MAX, WORLD_PARITY_MAX, WORLD_PARITY_MAX};
    world_require(world, reaches(told, survived) && oracle_reaches_either(survived, told, tried),
                  "the protection that is reported is not the true one");
}

void check_new_extent(struct world *world, const struct world_extent *extent) {
    world->subject = extent->row;
    struct optimum best = oracle_optimum(world, oracle_takes_data);
    struct protection survived = oracle_survived(world, extent, oracle_is_up);
    check_row(world, extent, survived);
    world_require(world, all_pass(world, &extent->row, oracle_takes_data),
                  "a new shard is on a drive that takes no data");
    world_require(world, reaches(survived, best.protection), "a new extent survives too little");
    world_require(world, has_geometry(&extent->row, best.geometry),
                  "a new extent has not the best geometry");
    /* While some drives cannot be used, it need not be better spread than it will be in the end. */
    if (!every_home_passes(world, oracle_takes_data)) {
        struct spread lasting = oracle_optimum(world, oracle_is_home).spread;
        best.spread = (struct spread){MAX(best.spread.per_node, lasting.per_node), SHARDS_MAX};
    }
    world_require(world, has_spread(world, &extent->row, best.spread),
                  "a new extent could be better spread");
}

static size_t count_in(const struct world *world, const struct shard_layout *row,
                       const struct world_drive *place, bool is_zone) {
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        const struct world_drive *drive = world_drive(world, row->shards[i].drive);
        count +=
            !drive->is_gone && (is_zone ? drive->zone == place->zone : drive->node == place->node);
    }
    return count;
}

static bool has_home_beyond(const struct world *world, const struct world_drive *place,
                            bool is_zone) {
    for (const struct world_drive *drive = world->drives;
         drive < world->drives + world->drive_count; drive++)
        if (oracle_is_home(world, drive) &&
            (is_zone ? drive->zone != place->zone : drive->node != place->node))
            return true;
    return false;
}

/* Shards that cannot be read count too, since their drives may come back. */
static void check_crowding(struct world *world, const struct shard_layout *before,
                           const struct shard_layout *after, bool is_zone) {
    size_t spare = after->count - after->data_shards;
    if (after->data_shards == 1)
        spare = MAX(spare, world->parity);
    for (size_t i = 0; i < after->count; i++) {
        const struct world_drive *drive = world_drive(world, after->shards[i].drive);
        size_t count = count_in(world, after, drive, is_zone);
        world_require(world,
                      count <= spare || count <= count_in(world, before, drive, is_zone) ||
                          !has_home_beyond(world, drive, is_zone),
                      "a node or zone got more shards than its loss allows");
    }
}

void check_commit(struct world *world, const struct world_extent *before,
                  const struct world_extent *after) {
    world->subject = before->row;
    struct protection promised = oracle_promised(world);
    struct protection was = oracle_survived(world, before, oracle_is_up);
    struct protection now = oracle_survived(world, after, oracle_is_up);
    world_require(world, now.drives >= 0 || was.drives < 0, "a step lost the data");
    world_require(world, oracle_reaches_either(now, was, promised), "a step lowered protection");
    if (before->id != after->id)
        world_require(
            world,
            oracle_reaches_either(now, oracle_survived(world, before, oracle_is_not_out), promised),
            "a recode gave up protection that would have come back");
    if (before->id == after->id && promised.nodes)
        check_crowding(world, &before->row, &after->row, false);
    if (before->id == after->id && promised.zones)
        check_crowding(world, &before->row, &after->row, true);
    check_row(world, after, now);
}

/* Makes the move by hand, so that the commit's own check cannot hide a bad plan. */
static void check_move_alone(struct world *world, const struct world_extent *extent,
                             struct heal_move move) {
    struct world_extent after = *extent;
    size_t position = MIN(move.position, extent->row.count);
    if (position < extent->row.count) {
        struct shard shard = extent->row.shards[position];
        const struct world_drive *from = world_drive(world, shard.drive);
        world_require(world, shard.is_damaged || from->is_up || !oracle_is_not_out(world, from),
                      "a shard is moved for a drive that is only down");
    }
    bool is_in_place = after.row.shards[position].drive == move.drive;
    world_require(world, is_in_place || oracle_takes_data(world, world_drive(world, move.drive)),
                  "a shard is moved to a drive that takes no data");
    after.row.count = MAX(after.row.count, position + 1);
    after.row.shards[position] = (struct shard){.drive = move.drive};
    after.files[world_index(world, move.drive)] |= world_file_bit(&after.row, position);
    check_commit(world, extent, &after);
    struct shard_layout row = extent->row;
    world_require(world, world->decisions->apply_move(world_topology(world), &row, move),
                  "a move is planned that cannot commit");
}

static void check_recode(struct world *world, const struct world_extent *extent) {
    struct optimum best = oracle_optimum(world, oracle_takes_data);
    struct protection expected = oracle_survived(world, extent, oracle_is_not_out);
    world_require(world,
                  !reaches(expected, best.protection) || costs_more(&extent->row, best.geometry) ||
                      !all_pass(world, &extent->row, is_staying),
                  "a recode gains nothing");
}

void check_step(struct world *world, const struct world_extent *extent,
                const struct heal_step *step) {
    world->subject = extent->row;
    bool is_lost = oracle_survived(world, extent, oracle_exists).drives < 0;
    world_require(world, is_lost == (step->action == HEAL_LOST), "a loss is misjudged");
    if (step->action == HEAL_RECODE)
        check_recode(world, extent);
    for (size_t i = 0; step->action == HEAL_PLACE && i < step->count; i++)
        check_move_alone(world, extent, step->moves[i]);
}

static void check_mended(struct world *world, const struct shard_layout *row) {
    for (size_t i = 0; i < row->count; i++) {
        const struct world_drive *drive = world_drive(world, row->shards[i].drive);
        world_require(
            world, !row->shards[i].is_damaged || !oracle_is_up(world, drive) || drive->is_draining,
            "a damaged shard was not mended");
    }
}

void check_settled(struct world *world) {
    struct protection promised = oracle_promised(world);
    struct optimum best = oracle_optimum(world, oracle_takes_data);
    bool is_calm = every_home_passes(world, oracle_is_up);
    bool has_room = every_home_passes(world, oracle_takes_data);
    for (size_t i = 0; i < world->extent_count; i++) {
        const struct world_extent *extent = &world->extents[i];
        struct protection survived = oracle_survived(world, extent, oracle_is_up);
        if (survived.drives < 0)
            continue;
        world->subject = extent->row;
        check_mended(world, &extent->row);
        if (!is_calm)
            continue;
        /* Full drives may leave only a trade of one figure for another, which is not made. */
        if (has_room || oracle_reaches_either(best.protection, survived, promised))
            world_require(world, reaches(survived, best.protection), "healing stopped short");
        if (!reaches(best.protection, promised))
            continue;
        world_require(world, all_pass(world, &extent->row, is_staying), "a drain did not end");
        world_require(world, !costs_more(&extent->row, best.geometry),
                      "an extent could be cheaper");
        if (has_room && has_geometry(&extent->row, best.geometry))
            world_require(world, has_spread(world, &extent->row, best.spread),
                          "an extent could be better spread");
    }
}

void check_balance(struct world *world) {
    struct optimum best = oracle_optimum(world, oracle_is_home);
    size_t shards[ROSTER_DRIVES_MAX] = {0};
    size_t extents = 0;
    for (size_t i = 0; i < world->extent_count; i++) {
        const struct world_extent *extent = &world->extents[i];
        if (!has_geometry(&extent->row, best.geometry) ||
            oracle_survived(world, extent, oracle_is_up).drives < 0)
            continue;
        extents++;
        for (size_t j = 0; j < extent->row.count; j++)
            shards[world_index(world, extent->row.shards[j].drive)]++;
    }
    size_t shares[ROSTER_DRIVES_MAX];
    oracle_fair_shares(world, &best, extents, shares);
    for (size_t i = 0; i < world->drive_count; i++) {
        /* A tenth is allowed for the method, and five standard deviations for chance. */
        double share = (double)shares[i];
        double deviation = sqrt((share + 2) * (1 - share / (double)(extents + 1)));
        world_require(world, fabs((double)shards[i] - share) <= share / 10 + 5 * deviation,
                      "a drive has not its share");
    }
}
