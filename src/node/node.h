/* node.h: wires the layers of one node together, and takes them apart in order. */
#pragma once

#include "src/node/front_ends.h"
#include "src/node/housekeeping.h"

/* Zeroed, it is stopped. It must not move. */
struct node {
    const struct node_settings *settings;
    struct data_folder *folder;
    struct front_ends front_ends;
    struct listener peer_listener;
    struct peers *peers;
    struct storage storage;
    struct housekeeping housekeeping;
    struct worker *membership_worker;
    struct repair *repair;
    struct lifecycle *lifecycle;
    struct scrub *scrub;
    struct projectors *projectors;
    struct disk_usage_cache disk_usage_cache;
    struct timeline *timeline;
    struct node_parts parts;
};

/* Opens the listeners and the stores. The settings and the folder must outlive the node. After a
 * failure too, end with node_stop. */
MUST_USE bool node_start(struct node *node, const struct node_settings *settings,
                         struct data_folder *folder, struct error *err);
/* Waits until it is an active member with its chunks, and then sets admin.is_ready. Returns early,
 * with true, if *stop is set or the node is removed. */
MUST_USE bool node_get_ready(struct node *node, const atomic_bool *stop, struct error *err);
/* Passes the lead on, and lets running requests end. */
void node_stop(struct node *node);
