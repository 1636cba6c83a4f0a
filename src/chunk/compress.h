/* compress.h compresses and decompresses chunks with zstd. All threads share a small pool of zstd
 * contexts, which bounds the memory that the contexts take.
 *
 * Threads: Any thread may call these functions. A call waits until a context is free. */
#pragma once

#include "src/base/slice.h"

/* Compresses into `out`, which must have room for bytes.len. Returns an absent slice unless the
 * result is at least a sixteenth smaller. */
struct slice compress_if_smaller(struct slice bytes, char *out);
/* Returns false unless the data decompresses to exactly `len` bytes. */
MUST_USE bool decompress_exactly(struct slice compressed, char *out, size_t len);
/* Returns whether all byte values are about equally frequent in a sample of `bytes`. Such data
 * compresses only if it contains repeated sequences. */
bool compress_looks_random(struct slice bytes);
