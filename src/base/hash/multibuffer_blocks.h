/* multibuffer_blocks.h runs the compression functions of MD5 and SHA-256 on sixteen messages at
 * once, for multibuffer.c. On x86 they need AVX-512. intel-ipsec-mb has such code, but it offers
 * MD5 only inside HMAC, and cannot continue a digest over several calls.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/hash/multibuffer.h"

enum {
    BLOCK_BYTES = 64
};

typedef uint32_t lane_words __attribute__((vector_size(4 * LANES)));

/* state[i] holds word i of every message's state. Each message must have `blocks` whole blocks. */
typedef void multibuffer_blocks_fn(lane_words *state, const char *const messages[LANES],
                                   size_t blocks);
multibuffer_blocks_fn multibuffer_blocks_md5;
multibuffer_blocks_fn multibuffer_blocks_sha256;
