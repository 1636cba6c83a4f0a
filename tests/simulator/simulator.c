#include "tests/simulator/simulator.h"

#include "tests/simulator/checks.h"
#include "tests/simulator/faults.h"
#include "tests/simulator/healers.h"
#include "tests/simulator/oracle.h"

enum {
    FAULTS_PER_STORE = 100,
    FAULTS_PER_SETTLING = 20, /* On average. */
};

const struct decisions real_decisions = {
    shard_plan_new,       heal_plan_next,        heal_plan_apply_move,
    heal_plan_apply_drop, heal_plan_may_replace,
};

/* Extents that too many failures have destroyed would leave ever less to heal. */
static void write_missing(struct world *world) {
    for (size_t i = 0; i < world->extent_count; i++)
        if (oracle_survived(world, &world->extents[i], oracle_exists).drives < 0)
            healers_write(world, &world->extents[i]);
}

static void settle(struct world *world) {
    healers_settle(world);
    check_settled(world);
}

static void run_store(struct world *world) {
    write_missing(world);
    for (size_t faults = 0; faults < FAULTS_PER_STORE && !world_has_failed(world);) {
        world_remember(world);
        if (!faults_inject(world))
            continue;
        faults++;
        world->outcome->faults++;
        healers_race(world);
        if (!world_below(world, 4))
            healers_write(world, &world->extents[world_below(world, world->extent_count)]);
        if (world_below(world, FAULTS_PER_SETTLING))
            continue;
        if (world_below(world, 3))
            faults_end_outages(world);
        settle(world);
        faults_end_drains(world);
        write_missing(world);
    }
    faults_end_all(world);
    settle(world);
    check_balance(world);
}

struct outcome simulator_run(const struct decisions *decisions, uint32_t seed, uint64_t faults) {
    struct outcome outcome = {0};
    while (outcome.faults < faults && !outcome.violation) {
        outcome.store_seed = seed;
        outcome.stores++;
        struct world *world = world_new(decisions, seed, &outcome);
        run_store(world);
        world_free(world);
        /* This sequence has a full period, and neighbouring seeds lie far apart in it. */
        seed = seed * 1664525 + 1013904223;
    }
    return outcome;
}
