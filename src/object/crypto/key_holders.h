/* key_holders.h tells which members have which master keys. Each node announces its keys' ids in
 * its answers to pings.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/object/crypto/vault.h"

void key_holders_announce(struct peers *peers, const struct vault *vault);

/* Whether the node has the key, as its TALUS_MASTER_KEY or its TALUS_OLD_MASTER_KEY. */
bool key_holder_has(const struct peer_status *node, uint64_t key_id);

/* Fails with ERR_INTERNAL unless this node's key is that of most members. An older release that is
 * up counts as having it, since it cannot tell. */
MUST_USE bool key_holders_require_majority(struct cluster *cluster, uint64_t key_id,
                                           struct error *err);
