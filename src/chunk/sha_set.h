/* sha_set.h is a set of SHA-256s with a bounded size. It suits a set that is nearly always empty,
 * because lookups and removals take no lock then.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include <stdatomic.h>

#include "src/base/hash/checksum.h"

enum {
    SHA_SET_MAX = 65536
};

/* A zeroed struct is an empty set. */
struct sha_set {
    GMutex lock;
    GTree *tree;
    atomic_size_t count;
};

/* Does nothing if the set is full. */
void sha_set_add(struct sha_set *set, const struct sha256 *sha);
void sha_set_remove(struct sha_set *set, const struct sha256 *sha);
bool sha_set_has(struct sha_set *set, const struct sha256 *sha);
void sha_set_clear(struct sha_set *set);
