/* master_key.h makes sure that all nodes of a cluster use the same master key. Otherwise a node
 * with a mistyped key could write objects that no other node can read.
 *
 * Invariants: The first use of a master key records it in key_history.h, if most members have it.
 *
 * Threads: This module keeps no state in memory, so any thread may call it. */
#pragma once

#include "src/object/crypto/cipher.h"
#include "src/object/objects.h"

/* Like cipher_create, but a master key must also match the cluster's, or becomes the cluster's if
 * there is none yet. If `snapshot`, which may be NULL, has the check value, no transaction is
 * needed. The cipher masks digests if the store's format level allows that. */
MUST_USE bool cipher_create_checked(const struct objects *objects, struct snapshot *snapshot,
                                    const struct keyring *keys, enum encryption_kind kind,
                                    struct cipher *out, struct error *err);

/* The row that says how far src/sealing/ has got with the digests of format level 1. */
#define ETAG_PROGRESS_KEY SLICE("!cluster|sealed-etags")

/* Call this when an object or a part is published. A write that began at format level 1 stores its
 * digests in the clear, and may end after the pass that seals them. That pass then starts again. */
void master_key_note_write(const struct objects *objects, struct decision *decision,
                           struct encryption encryption);
