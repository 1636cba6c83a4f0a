#include "tests/simulator/healers.h"

#include "tests/simulator/checks.h"
#include "tests/simulator/oracle.h"

enum {
    PLANS_PER_RACE = 4,
    /* A store that is nearly full frees room for a few steps in each pass. */
    PASSES_MAX = 100,
};

/* One move, drop or recode that has been planned, and has yet to commit. */
struct errand {
    struct world_extent *extent;
    uint64_t extent_id;
    enum heal_action action;
    struct heal_move move; /* That of a drop has the drive of the surplus copy. */
    uint64_t fresh_id;
    struct shard_layout fresh;
};

static GArray *errands_of(struct world *world) {
    if (!world->errands)
        world->errands = g_array_new(false, false, sizeof(struct errand));
    return world->errands;
}

static void write_files(const struct world *world, struct world_extent *extent,
                        const struct shard_layout *row) {
    memset(extent->files, 0, sizeof extent->files);
    for (size_t i = 0; i < row->count; i++)
        extent->files[world_index(world, row->shards[i].drive)] |= world_file_bit(row, i);
}

void healers_write(struct world *world, struct world_extent *extent) {
    world_set_row(world, extent, &(struct shard_layout){0});
    struct world_extent fresh = {.id = world_new_id(world)};
    fresh.row = world->decisions->plan_new(world_topology(world), fresh.id);
    write_files(world, &fresh, &fresh.row);
    check_new_extent(world, &fresh);
    extent->id = fresh.id;
    write_files(world, extent, &fresh.row);
    world_set_row(world, extent, &fresh.row);
}

static void plan(struct world *world, struct world_extent *extent, bool is_stale) {
    if (!extent->row.count)
        return;
    const struct topology *topology =
        is_stale ? world->past[world_below(world, WORLD_PAST_TOPOLOGIES)] : world_topology(world);
    struct heal_step step = world->decisions->plan_next(topology, extent->id, &extent->row);
    if (!is_stale)
        check_step(world, extent, &step);
    struct errand errand = {.extent = extent, .extent_id = extent->id, .action = step.action};
    if (step.action == HEAL_RECODE) {
        errand.fresh_id = world_new_id(world);
        errand.fresh = world->decisions->plan_new(topology, errand.fresh_id);
        g_array_append_val(errands_of(world), errand);
    }
    for (size_t i = 0; i < step.count; i++) {
        errand.move = step.moves[i];
        if (step.action == HEAL_DROP)
            errand.move.drive = extent->row.shards[errand.move.position].drive;
        g_array_append_val(errands_of(world), errand);
    }
}

static bool commit_move(struct world *world, const struct errand *errand) {
    struct world_extent *extent = errand->extent;
    struct shard_layout row = extent->row;
    if (!world->decisions->apply_move(world_topology(world), &row, errand->move))
        return false;
    extent->files[world_index(world, errand->move.drive)] |=
        world_file_bit(&row, errand->move.position);
    world_set_row(world, extent, &row);
    world->outcome->moves++;
    return true;
}

static bool commit_drop(struct world *world, const struct errand *errand) {
    struct shard_layout row = errand->extent->row;
    if (!world->decisions->apply_drop(world_topology(world), &row, errand->move.drive))
        return false;
    world_set_row(world, errand->extent, &row);
    world->outcome->drops++;
    return true;
}

static bool commit_recode(struct world *world, const struct errand *errand) {
    struct world_extent *extent = errand->extent;
    if (!world->decisions->may_replace(world_topology(world), &extent->row, &errand->fresh))
        return false;
    extent->id = errand->fresh_id;
    world_set_row(world, extent, &errand->fresh);
    write_files(world, extent, &errand->fresh);
    world->outcome->recodes++;
    return true;
}

static bool can_run(const struct world *world, const struct errand *errand) {
    if (errand->extent->id != errand->extent_id)
        return false;
    if (errand->action == HEAL_DROP)
        return true;
    if (errand->action == HEAL_PLACE &&
        !oracle_is_up(world, world_drive(world, errand->move.drive)))
        return false;
    return oracle_survived(world, errand->extent, oracle_is_up).drives >= 0;
}

static void run_any_errand(struct world *world) {
    guint index = (guint)world_below(world, world->errands->len);
    struct errand errand = g_array_index(world->errands, struct errand, index);
    g_array_remove_index_fast(world->errands, index);
    if (!can_run(world, &errand))
        return;
    struct world_extent before = *errand.extent;
    bool is_committed = errand.action == HEAL_PLACE  ? commit_move(world, &errand)
                        : errand.action == HEAL_DROP ? commit_drop(world, &errand)
                                                     : commit_recode(world, &errand);
    if (is_committed)
        check_commit(world, &before, errand.extent);
    else
        world->outcome->refusals++;
}

void healers_race(struct world *world) {
    /* Plans for the same few extents meet each other. */
    size_t range = world_below(world, 2) ? 3 : world->extent_count;
    for (size_t i = 0; i < PLANS_PER_RACE; i++)
        plan(world, &world->extents[world_below(world, range)], !world_below(world, 3));
    for (size_t left = world_below(world, errands_of(world)->len + 1); left; left--)
        run_any_errand(world);
}

void healers_crash(struct world *world) {
    GArray *errands = errands_of(world);
    for (guint i = errands->len; i > 0; i--)
        if (world_below(world, 2)) {
            g_array_remove_index_fast(errands, i - 1);
            world->outcome->abandoned++;
        }
}

/* Returns whether there was any. */
static bool run_all_errands(struct world *world) {
    bool has_any = errands_of(world)->len > 0;
    while (world->errands->len)
        run_any_errand(world);
    return has_any;
}

void healers_settle(struct world *world) {
    run_all_errands(world);
    bool is_busy = true;
    for (size_t pass = 0; is_busy && !world_has_failed(world); pass++) {
        world_require(world, pass < PASSES_MAX, "healing does not end");
        is_busy = false;
        for (size_t i = 0; i < world->extent_count; i++) {
            plan(world, &world->extents[i], false);
            is_busy |= run_all_errands(world);
        }
    }
    world->outcome->settlings++;
}
