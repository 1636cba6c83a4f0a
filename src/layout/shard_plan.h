/* shard_plan.h decides how a new extent is cut, and which drives get its shards.
 *
 * Invariants: It takes the cheapest geometry that reaches protection_reachable on the drives that
 * take data. No drive gets two shards. Every node must decide the same from the same topology.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/layout/topology.h"

/* Sets the geometry and the shards' drives. The count is 0 if no drive takes data. */
struct shard_layout shard_plan_new(const struct topology *topology, uint64_t extent);

/* Returns whether a chunk takes less disk in an extent than in packs, or is better spread there,
 * even if it does not shrink. It goes by the drives that the store has, up or not. */
bool shard_plan_wants_everything(const struct topology *topology);
