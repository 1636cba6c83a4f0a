/* checks.h holds the decisions to their promises. A breach becomes the world's violation.
 *
 * Invariants: Whatever is expected comes from the oracle.
 *
 * Threads: One thread uses a world. */
#pragma once

#include "tests/simulator/world.h"

/* The extent has just been written by the present topology. */
void check_new_extent(struct world *world, const struct world_extent *extent);
/* The step has just been planned on the present topology. */
void check_step(struct world *world, const struct world_extent *extent,
                const struct heal_step *step);
/* A move, a drop or a recode has committed. */
void check_commit(struct world *world, const struct world_extent *before,
                  const struct world_extent *after);
/* No extent has a step left. With a drive that is down or full, only some of it can be asked. */
void check_settled(struct world *world);
/* The same, and all drives are up and have room. */
void check_balance(struct world *world);
