/* A short run of the simulator, and the bugs that it must catch. */
#include "tests/simulator/simulator.h"
#include "tests/unit/support/unit.h"

enum {
    FAULTS = 5000,
    /* The real decisions pass with this seed, so a violation is the planted bug's. */
    BUG_SEED = 1,
};

TEST_WITH(no_promise_is_broken_in_thousands_of_faults, .runs = 2) {
    uint32_t seed = _i ? (uint32_t)any_below(UINT32_MAX) : BUG_SEED;
    struct outcome outcome = simulator_run(&real_decisions, seed, FAULTS);
    ck_assert_msg(!outcome.violation, "%s: make simulate SEED=%u FAULTS=1", outcome.violation,
                  outcome.store_seed);
    ck_assert(outcome.moves && outcome.drops && outcome.recodes && outcome.refusals &&
              outcome.abandoned);
}

typedef void distortion_fn(struct topology_drive *drive);

/* What the distorted decisions get wrong about every drive. */
static distortion_fn *distortion;

static struct topology *distort(const struct topology *topology) {
    struct topology *copy =
        g_memdup2(topology, sizeof *topology + topology->count * sizeof *topology->drives);
    for (size_t i = 0; i < copy->count; i++)
        distortion(&copy->drives[i]);
    return copy;
}

static struct shard_layout distorted_new(const struct topology *topology, uint64_t extent) {
    g_autofree struct topology *seen = distort(topology);
    return shard_plan_new(seen, extent);
}

static struct heal_step distorted_next(const struct topology *topology, uint64_t extent,
                                       const struct shard_layout *layout) {
    g_autofree struct topology *seen = distort(topology);
    return heal_plan_next(seen, extent, layout);
}

static void ignore_nodes(struct topology_drive *drive) {
    drive->node = drive->id;
}

static void ignore_zones(struct topology_drive *drive) {
    drive->zone = 0;
}

static void ignore_weights(struct topology_drive *drive) {
    drive->weight = 1;
}

static void ignore_drains(struct topology_drive *drive) {
    drive->is_full |= drive->is_draining;
    drive->is_draining = false;
}

static void wait_for_nobody(struct topology_drive *drive) {
    drive->is_out = !drive->is_up;
}

/* A drive that is full is then no home, and is one again once some shards have left. */
static struct heal_step flee_full_drives(const struct topology *topology, uint64_t extent,
                                         const struct shard_layout *layout) {
    struct heal_step step = heal_plan_next(topology, extent, layout);
    if (step.action != HEAL_NOTHING)
        return step;
    struct shard_layout fresh = shard_plan_new(topology, extent);
    for (size_t i = 0; i < layout->count * fresh.count; i++) {
        struct heal_move move = {i / fresh.count, fresh.shards[i % fresh.count].drive};
        const struct topology_drive *from =
            topology_find(topology, layout->shards[move.position].drive);
        struct shard_layout moved = *layout;
        if (from && from->is_full && heal_plan_apply_move(topology, &moved, move))
            return (struct heal_step){HEAL_PLACE, .count = 1, .moves = {move}};
    }
    return step;
}

static struct heal_step never_save(const struct topology *topology, uint64_t extent,
                                   const struct shard_layout *layout) {
    struct heal_step step = heal_plan_next(topology, extent, layout);
    return step.action == HEAL_RECODE && !step.is_needed ? (struct heal_step){HEAL_NOTHING} : step;
}

/* All the moves together end in the same place, but one alone may crowd a node. */
static struct heal_step pair_carelessly(const struct topology *topology, uint64_t extent,
                                        const struct shard_layout *layout) {
    struct heal_step step = heal_plan_next(topology, extent, layout);
    if (step.count > 1 && !step.is_needed) {
        uint64_t first = step.moves[0].drive;
        step.moves[0].drive = step.moves[step.count - 1].drive;
        step.moves[step.count - 1].drive = first;
    }
    return step;
}

static bool move_unchecked(const struct topology *topology, struct shard_layout *layout,
                           struct heal_move move) {
    if (move.position >= layout->count)
        return heal_plan_apply_move(topology, layout, move);
    layout->shards[move.position] = (struct shard){.drive = move.drive};
    return true;
}

static bool drop_unchecked(const struct topology *topology G_GNUC_UNUSED,
                           struct shard_layout *layout, uint64_t drive) {
    for (size_t i = 0; i < layout->count; i++)
        if (layout->shards[i].drive == drive) {
            layout->shards[i] = layout->shards[--layout->count];
            return true;
        }
    return false;
}

static bool replace_if_readable(const struct topology *topology,
                                const struct shard_layout *old G_GNUC_UNUSED,
                                const struct shard_layout *fresh) {
    return protection_of(topology, fresh).drives >= 0;
}

/* A decision that is NULL is the real one. */
static const struct {
    const char *bug;
    struct decisions decisions;
    distortion_fn *distortion;
} bugs[] = {
    {"writes ignore nodes", {.plan_new = distorted_new}, ignore_nodes},
    {"healing ignores zones", {.plan_next = distorted_next}, ignore_zones},
    {"weights are ignored",
     {.plan_new = distorted_new, .plan_next = distorted_next},
     ignore_weights},
    {"drains are ignored", {.plan_next = distorted_next}, ignore_drains},
    {"down is taken for out", {.plan_next = distorted_next}, wait_for_nobody},
    {"shards flee full drives", {.plan_next = flee_full_drives}, NULL},
    {"no cheaper code is taken", {.plan_next = never_save}, NULL},
    {"moves are safe only together", {.plan_next = pair_carelessly}, NULL},
    {"a stale move commits", {.apply_move = move_unchecked}, NULL},
    {"a stale drop commits", {.apply_drop = drop_unchecked}, NULL},
    {"a stale recode commits", {.may_replace = replace_if_readable}, NULL},
};

TEST_EACH(a_planted_bug_is_caught, bugs) {
    const struct decisions *planted = &bugs[_i].decisions;
    struct decisions decisions = {
        planted->plan_new ?: real_decisions.plan_new,
        planted->plan_next ?: real_decisions.plan_next,
        planted->apply_move ?: real_decisions.apply_move,
        planted->apply_drop ?: real_decisions.apply_drop,
        planted->may_replace ?: real_decisions.may_replace,
    };
    distortion = bugs[_i].distortion;
    ck_assert_msg(simulator_run(&decisions, BUG_SEED, FAULTS).violation, "%s", bugs[_i].bug);
}
