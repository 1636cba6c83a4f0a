/* Eight lanes of MD5 and of SHA-256. */
#include "src/base/hash/cpu_features.h"
#include "src/base/hash/multibuffer_blocks.h"

#define INLINE AVX2_CODE static inline __attribute__((always_inline))

typedef uint32_t lane_words __attribute__((vector_size(4 * AVX2_LANES)));
typedef uint32_t four_words __attribute__((vector_size(16), aligned(1), may_alias));

/* AVX2 shuffles quickly only within each half of a register. So each half gets four words of four
 * messages, and two perfect shuffles transpose both squares. */
INLINE void load_blocks(const char *const *messages, size_t offset, lane_words *out) {
#pragma GCC unroll 4
    for (int first = 0; first < BLOCK_WORDS; first += 4, offset += sizeof(four_words)) {
        lane_words *square = out + first;
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++)
            square[lane] = __builtin_shufflevector(
                *(const four_words *)(messages[lane] + offset),
                *(const four_words *)(messages[lane + 4] + offset), 0, 1, 2, 3, 4, 5, 6, 7);
#pragma GCC unroll 2
        for (int pass = 0; pass < 2; pass++) {
            const lane_words old[] = {square[0], square[1], square[2], square[3]};
#pragma GCC unroll 2
            for (size_t i = 0; i < 2; i++) {
                square[2 * i] =
                    __builtin_shufflevector(old[i], old[i + 2], 0, 8, 1, 9, 4, 12, 5, 13);
                square[2 * i + 1] =
                    __builtin_shufflevector(old[i], old[i + 2], 2, 10, 3, 11, 6, 14, 7, 15);
            }
        }
    }
}

#include "src/base/hash/multibuffer_steps.h"

AVX2_CODE void multibuffer_md5_avx2(uint32_t state[][LANES], const char *const *messages,
                                    size_t blocks) {
    run_md5(state, messages, blocks);
}

AVX2_CODE void multibuffer_sha256_avx2(uint32_t state[][LANES], const char *const *messages,
                                       size_t blocks) {
    run_sha256(state, messages, blocks);
}
