/* drive_group.h lists the drives of one extent's shards, and counts those that fail together.
 *
 * Invariants: The drives all point into one topology.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "src/layout/drive_tree.h"

/* A drive that is gone is NULL. */
struct drive_group {
    size_t count;
    const struct topology_drive *drives[SHARDS_MAX];
};

/* Lists the drives by the shards' positions. */
struct drive_group drive_group_of(const struct topology *topology,
                                  const struct shard_layout *layout);
void drive_group_add(struct drive_group *list, const struct topology_drive *drive);
bool drive_group_has(const struct drive_group *list, const struct topology_drive *drive);
/* Returns how many of the list share a node with `drive`, and how many a zone. */
struct spread drive_group_count_near(const struct drive_group *list,
                                     const struct topology_drive *drive);
