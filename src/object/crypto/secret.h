/* secret.h seals the credentials that rows hold, such as users' secret keys, under the master key.
 * A stored secret is either its plain bytes or a sealed form that describes itself. So a record
 * keeps both in the same field, and code that only copies a secret needs no key.
 *
 * Invariants: A secret that commits is plain, or sealed under the key that is current then. One
 * that is plain or under an earlier key is sealed anew by src/sealing/.
 *
 * Threads: Any thread may call these functions. `vault` is objects->vault, which may be NULL. */
#pragma once

#include "raft/transact.h"

struct vault;

/* Sets *out to what to store, and makes the commit depend on the current key. The secret stays
 * plain while the store seals none, and on a node that lacks the key, so that root can still give
 * out keys there. */
MUST_USE bool secret_seal(struct vault *vault, struct decision *decision, struct slice plain,
                          struct slice *out, struct error *err);

/* *out is in the arena, and is followed by a NUL. Fails with ERR_INTERNAL, and a message for the
 * client that names TALUS_MASTER_KEY, if this node lacks the key. */
MUST_USE bool secret_open(struct vault *vault, struct slice stored, struct arena *arena,
                          struct slice *out, struct error *err);

/* A secret that this node cannot open equals nothing. */
bool secret_equals(struct vault *vault, struct slice stored, struct slice plain);

/* Returns false if the secret is plain. Otherwise sets *number to that of its master key. */
bool secret_is_sealed(struct slice stored, size_t *number);
