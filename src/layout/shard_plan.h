/* shard_plan.h decides how a new extent is cut, and which drives get its shards.
 *
 * Invariants: It takes the cheapest geometry that reaches protection_reachable on the drives that
 * take data. No drive gets two shards. Every node must decide the same from the same topology.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/layout/drive_tree.h"

/* Sets the geometry and the shards' drives. The count is 0 if no drive takes data. With too few
 * that do, the layout survives less than protection_reachable: see protection_of. */
struct shard_layout shard_plan_new(const struct topology *topology, uint64_t extent);

struct geometry {
    size_t data_shards;
    size_t count;
};

/* Returns the geometry of a new extent if just the drives that pass `is_usable` took data. */
struct geometry shard_plan_geometry(const struct topology *topology, drive_filter *is_usable);
/* The same for the drives of a tree. */
struct geometry shard_plan_geometry_in(struct drive_tree *tree, struct protection promised,
                                       size_t parity);

/* Returns whether a chunk takes less disk in an extent than in packs, or is better spread there,
 * even if it does not shrink. It goes by the drives that the store has, up or not. */
bool shard_plan_wants_everything(const struct topology *topology);
