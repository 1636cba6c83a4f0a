/* box.h encrypts a few bytes with AES-256-GCM. A box is a random nonce, the ciphertext and the tag.
 *
 * Invariants: A wrong key or a changed byte never yields a plaintext.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/base/arena.h"

struct box_key {
    uint8_t bytes[32];
};

struct slice box_seal(const struct box_key *key, struct slice plain, struct arena *arena);
/* *out is followed by a NUL. */
MUST_USE bool box_open(const struct box_key *key, struct slice box, struct arena *arena,
                       struct slice *out);
