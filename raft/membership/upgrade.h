/* upgrade.h: raises the store's format level once every member can read the next one.
 * Invariants: It takes two steps. Each member marks its folder when it sees that no member holds
 *             the level back. The leader raises the level when all have done so. No member can
 *             therefore be started with an older binary while the others go ahead.
 * Threads:    Any. */
#pragma once

#include "raft/cluster.h"

/* Where a member stands with the next level. Those before STANDING_WILLING hold it back. */
enum upgrade_standing {
    STANDING_DOWN,
    STANDING_TOO_OLD,
    STANDING_HOLDING,
    STANDING_WILLING,
    STANDING_MARKED,
};

/* Pure. */
enum upgrade_standing upgrade_standing_of(const struct peer_status *member, enum format_level next);
/* Why the member holds the level back, in a few words. NULL if it does not. */
const char *upgrade_obstacle(enum upgrade_standing standing);

/* Takes this node's next step, if there is one. What fails is tried again at the next call. */
void upgrade_tend(struct cluster *cluster);

/* Fails with ERR_FORMAT_HELD unless the store is at that level. The client then reads the name of
 * the feature, such as "This checksum", and the nodes that hold the level back. */
MUST_USE bool upgrade_require(struct cluster *cluster, enum format_level level, const char *feature,
                              struct error *err);
