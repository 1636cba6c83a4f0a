/* homes.h chooses the drives on which an extent's shards belong, by weighted rendezvous hashing.
 *
 * Each drive draws a number from its id and the extent's, and a node or zone has the best draw of
 * its drives. The shards are divided among the zones, then their nodes, then their drives. Each
 * gets the whole part of its share by weight, and the draws decide who gets one more. Taking just
 * the best draws would leave large drives too empty, since no drive can win twice.
 *
 * Invariants: The homes have the least shards per node that the drives allow, and then the least
 * per zone. They do not depend on the order of the drives, nor on which are full or briefly down.
 * Every node must find the same homes, or shards would move to and fro.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "src/layout/drive_group.h"

struct homes {
    uint64_t extent;
    struct drive_group list; /* Empty if the drives have no room for so many shards. */
    struct spread spread;
};

/* `tree` has the drives that pass drive_is_home. */
struct homes homes_find(struct drive_tree *tree, uint64_t extent, size_t count,
                        struct spread allowed);

/* Returns the drive's draw over its weight. The lower, the more the extent prefers it. */
double homes_draw(uint64_t extent, const struct topology_drive *drive);

/* What a further shard must fit in with. */
struct vacancy {
    struct drive_group taken; /* The shards that stay, and those that have been given a drive. */
    /* The shards that are to move. Their drives are not chosen. */
    struct drive_group leaving;
    struct spread allowed;
    /* A node or zone may also have as many shards as it has in this list, which may be empty. */
    struct drive_group crowd;
};

/* Returns the best drive that takes data: a home if one fits, and otherwise one that spreads the
 * shards as well as any. Returns NULL if none is allowed. */
const struct topology_drive *homes_pick(const struct homes *homes, const struct topology *topology,
                                        const struct vacancy *vacancy);
