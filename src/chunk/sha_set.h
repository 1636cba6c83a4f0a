/* sha_set.h: a bounded set of SHA-256s that is nearly always empty, and then costs no lock.
 * Threads: Any. */
#pragma once

#include <stdatomic.h>

#include "src/base/hash/checksum.h"

enum {
    SHA_SET_MAX = 65536
};

/* Zeroed, it is empty. */
struct sha_set {
    GMutex lock;
    GTree *tree;
    atomic_size_t count;
};

/* Does nothing if it is full. */
void sha_set_add(struct sha_set *set, const struct sha256 *sha);
void sha_set_remove(struct sha_set *set, const struct sha256 *sha);
bool sha_set_has(struct sha_set *set, const struct sha256 *sha);
void sha_set_clear(struct sha_set *set);
