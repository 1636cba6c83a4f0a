/* multibuffer.h: MD5 and SHA-256 of many messages at once, one in each lane of a vector. One
 * message cannot use a vector, since each of its steps needs the last. Invariants: The digests are
 * those of hasher_update, which does the work where lanes do not pay. Threads:    Any. */
#pragma once

#include "src/base/hash/checksum.h"

enum {
    LANES = 16
};

struct hashing {
    struct hasher *hasher;
    struct slice bytes;
};

/* As hasher_update for each. All are of MD5, or all of SHA-256. It reorders the list. */
void multibuffer_update(struct hashing *list, size_t count);
