/* upgrade.h raises the store's format level once every member can read the next level.
 *
 * Invariants: A raise takes two steps. Each member marks its folder when it sees that no member
 * holds the level back, and the leader raises the level when all have done so. No member can
 * therefore be started with an older binary while the rest use the new level.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/cluster.h"

/* How ready a member is for the next level. The values before STANDING_WILLING hold the level
 * back. */
enum upgrade_standing {
    STANDING_DOWN,
    STANDING_TOO_OLD,
    STANDING_HOLDING,
    STANDING_WILLING,
    STANDING_MARKED,
};

/* Decides from the member's status alone, and does no I/O. */
enum upgrade_standing upgrade_standing_of(const struct peer_status *member, enum format_level next);
/* Why the member holds the level back, in a few words. NULL if it does not. */
const char *upgrade_obstacle(enum upgrade_standing standing);

/* Takes this node's next step of a raise, if there is one. A step that fails is tried again at the
 * next call. */
void upgrade_advance(struct cluster *cluster);

/* Fails with ERR_FORMAT_HELD unless the store is at `level` or above. The message for the client
 * names the feature, such as "This checksum", and the nodes that hold the level back. */
MUST_USE bool upgrade_require(struct cluster *cluster, enum format_level level, const char *feature,
                              struct error *err);
