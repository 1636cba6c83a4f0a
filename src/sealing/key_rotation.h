/* key_rotation.h makes the nodes' TALUS_MASTER_KEY the store's current master key.
 *
 * Invariants: A rotation is one transaction, which adds the new key to the history and wraps the
 * earlier ones under it. It commits only while every member is up and has the new key. No key is
 * forgotten: one that is lost stays in the history, and works again if it is found.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/objects.h"

/* Succeeds if it is repeated. Without `accepts_loss`, this node must also have the key that is
 * replaced. With it, no member may be known to have that key while this node lacks it. */
MUST_USE bool key_rotation_commit(const struct objects *objects, bool accepts_loss,
                                  struct error *err);
