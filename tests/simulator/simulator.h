/* simulator.h runs the decisions of src/layout/ through random stores and faults, and judges each
 * step by an oracle that shares no code with them.
 *
 * Invariants: The same seed and decisions give the same run.
 *
 * Threads: A run has no state outside its arguments, so any thread may start one. */
#pragma once

#include "src/layout/heal_plan.h"
#include "src/layout/shard_plan.h"

/* A test plants a bug by replacing one of these. */
struct decisions {
    __typeof__(shard_plan_new) *plan_new;
    __typeof__(heal_plan_next) *plan_next;
    __typeof__(heal_plan_apply_move) *apply_move;
    __typeof__(heal_plan_apply_drop) *apply_drop;
    __typeof__(heal_plan_may_replace) *may_replace;
};

extern const struct decisions real_decisions;

struct outcome {
    uint64_t stores;
    uint64_t faults;
    uint64_t moves; /* These three count what has committed. */
    uint64_t drops;
    uint64_t recodes;
    uint64_t refusals;  /* Steps that a race had made unsafe. */
    uint64_t abandoned; /* Steps that a crash kept from committing. */
    uint64_t settlings;
    const char *violation; /* The first, which ends the run. NULL if there was none. */
    char scene[4096];      /* The store at that moment, cut short if it is large. */
    uint32_t store_seed; /* That of the last store. A run with this seed starts with that store. */
};

/* Runs whole stores, until they have had this many faults together. */
struct outcome simulator_run(const struct decisions *decisions, uint32_t seed, uint64_t faults);
