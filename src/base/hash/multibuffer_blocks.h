/* multibuffer_blocks.h: the compression functions of MD5 and SHA-256 on sixteen messages. On x86
 * they need AVX-512. intel-ipsec-mb has such code, but offers MD5 only inside HMAC, and no digest
 * in several calls. */
#pragma once

#include "src/base/hash/multibuffer.h"

enum {
    BLOCK_BYTES = 64
};

typedef uint32_t lane_words __attribute__((vector_size(4 * LANES)));

/* state[i] holds word i of every message's state. Each message has that many blocks. */
typedef void multibuffer_blocks_fn(lane_words *state, const char *const messages[LANES],
                                   size_t blocks);
multibuffer_blocks_fn multibuffer_blocks_md5;
multibuffer_blocks_fn multibuffer_blocks_sha256;
