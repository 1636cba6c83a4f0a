/* node.h starts all the parts of one running node, wires them together, and stops them in order.
 * `talus serve` calls node_start, node_get_ready and node_stop in turn.
 *
 * Threads: The main thread calls these functions. The parts start threads of their own. */
#pragma once

#include "src/node/copies/meta_copies.h"
#include "src/node/drive_upkeep.h"
#include "src/node/front_ends.h"
#include "src/node/housekeeping.h"

/* A zeroed node is stopped. It must not move once started, since its parts point into it. */
struct node {
    const struct node_settings *settings;
    struct data_folder *folder;
    struct front_ends front_ends;
    struct listener peer_listener;
    struct peers *peers;
    struct drive_set *drives;
    struct storage storage;
    struct meta_copies *meta_copies;
    struct drive_upkeep drive_upkeep;
    struct housekeeping housekeeping;
    struct worker *membership_worker;
    struct repair *repair;
    struct lifecycle *lifecycle;
    struct scrub *scrub;
    struct sealer *sealer;
    struct repack *repack;
    struct importer *importer;
    struct savings_gauge *savings;
    struct projectors *projectors;
    struct replicator *replicator;
    struct disk_usage_cache disk_usage_cache;
    struct timeline *timeline;
    struct node_parts parts;
};

/* Opens the listeners and the stores. The settings and the folder must outlive the node. Call
 * node_stop afterwards, even if this fails. */
MUST_USE bool node_start(struct node *node, const struct node_settings *settings,
                         struct data_folder *folder, struct error *err);
/* Waits until the node is an active member that holds its chunks, and then sets admin.is_ready.
 * Returns true early if *stop is set or the node is removed. */
MUST_USE bool node_get_ready(struct node *node, const atomic_bool *stop, struct error *err);
/* Hands over the leadership, and lets running requests end. */
void node_stop(struct node *node);
