/* vault.h holds the master keys that this node knows: those that it was started with, and the
 * earlier ones that these open in the store's history. A node without a master key has no vault,
 * and the functions accept NULL for it.
 *
 * Invariants: A key that is known stays known, at the same address, until the vault is freed. A
 * search that finds nothing reads the history again, so it knows every key that a row in any of
 * this node's snapshots can need.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/object/crypto/box.h"
#include "src/object/crypto/cipher.h"
#include "src/object/crypto/key_history.h"

struct master_key {
    uint8_t bytes[CIPHER_KEY_BYTES];
    struct box_key box_key; /* Is derived from the key. It seals secrets and earlier keys. */
    /* Names the key to the operator and to other nodes: the start of the SHA-256 of its hex
     * digits. */
    uint64_t id;
    uint8_t number; /* In the history. */
};

/* Returns NULL if `key` is absent. `old_key` may be absent. Without a cluster, there is no
 * history. */
struct vault *vault_new(struct cluster *cluster, struct slice key, struct slice old_key);
void vault_free(struct vault *vault);
/* The vault must not be NULL. */
struct cluster *vault_cluster(const struct vault *vault);

/* These return TALUS_MASTER_KEY and TALUS_OLD_MASTER_KEY, or NULL. They have no number. */
const struct master_key *vault_given(const struct vault *vault);
const struct master_key *vault_given_old(const struct vault *vault);

/* Learns the keys that it can open. A history that is older than the last changes nothing. */
void vault_learn(struct vault *vault, const struct key_history *history);
/* The same with the history that this node has applied. */
void vault_refresh(struct vault *vault);

/* Returns the key of that number, or NULL if this node cannot open it. */
const struct master_key *vault_key(struct vault *vault, size_t number);
/* Returns the current key of the last history learned, or NULL if this node lacks it. While the
 * history is empty, that is TALUS_MASTER_KEY. */
const struct master_key *vault_current(struct vault *vault);

/* Returns the first known key that fits, or NULL. The key of the number `hint` is tried first. The
 * keys that the node was started with are tried even if the history lacks them, so a damaged
 * history loses no object whose own key is given. */
typedef bool key_fits_fn(const struct master_key *key, void *context);
const struct master_key *vault_search(struct vault *vault, uint8_t hint, key_fits_fn *fits,
                                      void *context);
