/* faults.h makes things happen to a simulated store: failures, returns, and its owner's changes.
 *
 * Invariants: The store keeps a drive that is neither gone nor draining. Failures may exceed what
 * is promised, so data may be lost to them, though never to a step.
 *
 * Threads: One thread uses a world. */
#pragma once

#include "tests/simulator/world.h"

/* Returns false if the fault that it chose had nothing to act on. */
bool faults_inject(struct world *world);

/* Every drive that is down comes back, or goes out. */
void faults_end_outages(struct world *world);
/* Every drive comes back, and gets room. */
void faults_end_all(struct world *world);
/* Removes the draining drives that no row names. */
void faults_end_drains(struct world *world);
