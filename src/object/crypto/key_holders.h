/* key_holders.h tells which members have which master keys, and so whether a key may be used. Each
 * node announces its keys' ids in its answers to pings.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/object/crypto/vault.h"

void key_holders_announce(struct peers *peers, const struct vault *vault);

/* Whether the node has the key, as its TALUS_MASTER_KEY or its TALUS_OLD_MASTER_KEY. */
bool key_holder_has(const struct peer_status *node, uint64_t key_id);

/* Returns the id of a member that is up and has the key, or 0. No member has a `key_id` of 0. */
uint64_t key_holders_find(struct cluster *cluster, uint64_t key_id);

/* Fails with ERR_INTERNAL unless this node's key is that of most members. An older release that is
 * up counts as having it, since it cannot tell. */
MUST_USE bool key_holders_require_majority(struct cluster *cluster, uint64_t key_id,
                                           struct error *err);

enum key_holding {
    HELD_AS_EITHER,
    HELD_AS_NEWEST, /* As TALUS_MASTER_KEY. */
};

/* Fails with ERR_INVALID_REQUEST, naming a member, unless all are up and have the key. It makes the
 * commit depend on the roster. */
MUST_USE bool key_holders_require_all(struct cluster *cluster, struct decision *decision,
                                      uint64_t key_id, enum key_holding holding, struct error *err);

/* Stores the history, which must come from key_history_read, so that secrets are sealed from now
 * on. Fails unless the store is at format level 2 and every member could open them. */
MUST_USE bool key_holders_begin_sealing(struct vault *vault, struct decision *decision,
                                        struct key_history *history, struct error *err);
