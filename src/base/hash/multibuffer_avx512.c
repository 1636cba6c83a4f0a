/* Sixteen lanes of MD5 and of SHA-256. */
#include "src/base/hash/cpu_features.h"
#include "src/base/hash/multibuffer_blocks.h"

#define INLINE AVX512_CODE static inline __attribute__((always_inline))

typedef uint32_t lane_words __attribute__((vector_size(4 * LANES)));

/* Four perfect shuffles transpose the square. */
INLINE void load_blocks(const char *const *messages, size_t offset, lane_words *out) {
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        memcpy(&out[lane], messages[lane] + offset, BLOCK_BYTES);
#pragma GCC unroll 4
    for (int pass = 0; pass < 4; pass++) {
        lane_words mixed[LANES];
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES / 2; i++) {
            lane_words a = out[i];
            lane_words b = out[i + LANES / 2];
            mixed[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21,
                                                   6, 22, 7, 23);
            mixed[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                                       13, 29, 14, 30, 15, 31);
        }
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            out[lane] = mixed[lane];
    }
}

#include "src/base/hash/multibuffer_steps.h"

AVX512_CODE void multibuffer_md5_avx512(uint32_t state[][LANES], const char *const *messages,
                                        size_t blocks) {
    run_md5(state, messages, blocks);
}

AVX512_CODE void multibuffer_sha256_avx512(uint32_t state[][LANES], const char *const *messages,
                                           size_t blocks) {
    run_sha256(state, messages, blocks);
}
