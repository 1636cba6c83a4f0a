/* healers.h plays the nodes that write extents and carry out the steps of healing.
 *
 * Invariants: A step commits only if its source can be read and its drive is up, as on real nodes.
 * Everything else that keeps it safe must come from the decisions.
 *
 * Threads: One thread uses a world. */
#pragma once

#include "tests/simulator/world.h"

/* Deletes the extent, and writes another in its place. */
void healers_write(struct world *world, struct world_extent *extent);

/* Plans steps for a few extents, some on past topologies, and commits some of all the steps that
 * wait, in any order. */
void healers_race(struct world *world);
/* Forgets some of the steps that wait. */
void healers_crash(struct world *world);

/* Takes steps, with no race, until no extent has one left. */
void healers_settle(struct world *world);
