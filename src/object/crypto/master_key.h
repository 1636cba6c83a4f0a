/* master_key.h: keeps a cluster to one master key, so that a node with a mistyped one cannot
 * write objects that no other can read.
 * Invariants: The first use stores a check value, which never changes. */
#pragma once

#include "src/object/crypto/cipher.h"
#include "src/object/objects.h"

/* As cipher_create, but a master key must also be the cluster's, or else becomes it. A snapshot
 * that has the check value spares it a transaction. It may be NULL. The cipher masks digests
 * if the store's format allows. */
MUST_USE bool cipher_create_checked(const struct objects *objects, struct snapshot *snapshot,
                                    const struct keyring *keys, enum encryption_kind kind,
                                    struct cipher *out, struct error *err);
