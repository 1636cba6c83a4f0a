/* drive_upkeep.h keeps the cluster informed of this node's drives. Their state goes out in gauges
 * at once. The roster gets the drives themselves, the zone, the parity, and which drives and nodes
 * have been away for --heal-after.
 *
 * Invariants: Below format level 2 the drives wait, and the roster says nothing of them. A node
 * describes only itself, but the leader may mark any node as out.
 *
 * Threads: One thread starts and stops the upkeep, which runs on two threads of its own. */
#pragma once

#include "src/node/drive_settings.h"
#include "src/placement/replicas.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct drive_upkeep {
    struct replicas *replicas;
    const struct drive_settings *settings;
    uint64_t capacity_bytes; /* 0 if it is not given. */

    struct worker *gauge_worker;
    struct worker *roster_worker;
    bool was_refused;
};

/* Call this before the node answers its peers. */
void drive_upkeep_start_gauges(struct drive_upkeep *upkeep);
/* Brings the roster up to date once. Call it until it succeeds, and then start the rest. */
MUST_USE bool drive_upkeep_publish(struct drive_upkeep *upkeep, struct error *err);
void drive_upkeep_start(struct drive_upkeep *upkeep);
void drive_upkeep_stop(struct drive_upkeep *upkeep);
