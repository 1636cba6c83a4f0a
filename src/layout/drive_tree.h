/* drive_tree.h groups some of a topology's drives by zone and node, and says how many shards of one
 * extent they have room for.
 *
 * Invariants: No branch but the root is empty. A drive has room for one shard.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "src/layout/protection.h"

typedef bool drive_filter(const struct topology_drive *drive);

/* Returns whether shards belong on the drive: it is neither draining nor out. Being full or briefly
 * down makes no difference, so that neither makes any shard move. */
bool drive_is_home(const struct topology_drive *drive);

/* The most shards of one extent in one node, and in one zone. */
struct spread {
    size_t per_node;
    size_t per_zone;
};

/* The store, a zone, a node or a drive. */
struct branch {
    uint64_t id;
    struct branch *children;
    struct branch *next;
    const struct topology_drive *drive; /* NULL unless it is a drive. */
    size_t drive_count;
    double weight;
    size_t room; /* Set by drive_tree_limit. */
    /* The rest is scratch space for homes.c. */
    double draw;
    double share;
    double priority;
    size_t shards;
};

struct drive_tree {
    size_t zone_count;
    size_t node_count;
    size_t branch_count;
    struct branch root;
    struct branch branches[];
};

/* Free the result with g_free. It points into the topology. */
struct drive_tree *drive_tree_new(const struct topology *topology, drive_filter *is_wanted);

/* Returns the widest spread that keeps the promise for an extent that can lose `spare_shards`. A
 * lone node or zone in the tree has no limit, since no spread would survive it. */
struct spread drive_tree_allowed(const struct drive_tree *tree, struct protection promised,
                                 size_t spare_shards);

/* Sets the room of every branch, and returns that of the root. */
size_t drive_tree_limit(struct drive_tree *tree, struct spread spread);
