/* compress.h compresses and decompresses chunks with zstd. All threads share a small pool of zstd
 * contexts, which bounds the memory that the contexts take.
 *
 * Threads: Any thread may call these functions. A call waits until a context is free. */
#pragma once

#include "src/base/slice.h"

/* Compresses into `out`, which must have room for bytes.len. Returns an absent slice unless the
 * result is at least a sixteenth smaller. */
struct slice compress_if_smaller(struct slice bytes, char *out);
/* A zstd context for one thread's own use, for levels whose memory is too large for the pool. */
struct compressor;

struct compressor *compressor_new(void);
/* Accepts NULL. */
void compressor_free(struct compressor *compressor);

enum compress_effort {
    EFFORT_QUICK,
    EFFORT_THOROUGH,
};

struct compress_plan {
    enum compress_effort effort;
    /* Also looks for long repeats at any distance, which every effort alone would miss or, in
     * repetitive data, lose track of. */
    bool finds_repeats;
};

/* As compress_if_smaller, but the frame may refer to the bytes of `prefix`. It is quickest if those
 * lie just before `bytes`. */
struct slice compressor_run(struct compressor *compressor, struct compress_plan plan,
                            struct slice prefix, struct slice bytes, char *out);

/* Returns false unless the data decompresses to exactly `len` bytes. */
MUST_USE bool decompress_exactly(struct slice compressed, char *out, size_t len);
/* The same for a frame that was compressed with `prefix` in front of it. */
MUST_USE bool decompress_with_prefix(struct slice compressed, struct slice prefix, char *out,
                                     size_t len);
/* Returns whether all byte values are about equally frequent in a sample of `bytes`. Such data
 * compresses only if it contains repeated sequences. */
bool compress_looks_random(struct slice bytes);
