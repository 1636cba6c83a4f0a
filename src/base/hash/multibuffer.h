/* multibuffer.h computes MD5 or SHA-256 of many messages at once, one in each lane of a vector
 * register. A single message cannot use the vector, because each of its steps depends on the step
 * before.
 *
 * Invariants: The digests equal those of hasher_update, which is used instead wherever lanes would
 * be no faster.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/hash/checksum.h"

enum {
    LANES = 16
};

struct hashing {
    struct hasher *hasher;
    struct slice bytes;
};

/* Has the effect of hasher_update on each entry, and reorders the list. The hashers must be all MD5
 * or all SHA-256. */
void multibuffer_update(struct hashing *list, size_t count);

/* Returns how many messages of this kind the processor hashes at once, which is at most LANES. */
size_t multibuffer_width(enum checksum_kind kind);
