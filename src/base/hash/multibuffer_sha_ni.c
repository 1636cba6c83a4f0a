/* Two lanes of SHA-256. Each round of the SHA extensions waits for the one before it, so the rounds
 * of a second message fit in between. */
#include "src/base/hash/multibuffer_blocks.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SHA_CODE __attribute__((target("sha,ssse3")))
#define INLINE SHA_CODE static inline __attribute__((always_inline))

/* The instructions take the state's words in this order, from the lowest on. */
static const size_t word_order[8] = {5, 4, 1, 0, 7, 6, 3, 2};

struct lane {
    __m128i abef;
    __m128i cdgh;
    __m128i schedule[4]; /* The last sixteen words, four at each step modulo 4. */
};

INLINE void run_four_rounds(struct lane *lane, const char *block, size_t step) {
    const __m128i byte_swap = _mm_set_epi8(12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3);
    __m128i *words = &lane->schedule[step % 4];
    if (step < 4) {
        *words = _mm_shuffle_epi8(_mm_loadu_si128((const void *)(block + 16 * step)), byte_swap);
    } else {
        __m128i last = lane->schedule[(step + 3) % 4];
        __m128i early = _mm_sha256msg1_epu32(*words, lane->schedule[(step + 1) % 4]);
        __m128i middle = _mm_alignr_epi8(last, lane->schedule[(step + 2) % 4], 4);
        *words = _mm_sha256msg2_epu32(_mm_add_epi32(early, middle), last);
    }
    __m128i sums =
        _mm_add_epi32(*words, _mm_loadu_si128((const void *)&sha256_constants[4 * step]));
    lane->cdgh = _mm_sha256rnds2_epu32(lane->cdgh, lane->abef, sums);
    lane->abef = _mm_sha256rnds2_epu32(lane->abef, lane->cdgh, _mm_shuffle_epi32(sums, 0x0e));
}

INLINE void run_block(__m128i states[][2], const char *const *messages, size_t offset) {
    struct lane first = {states[0][0], .cdgh = states[0][1]};
    struct lane second = {states[1][0], .cdgh = states[1][1]};
#pragma GCC unroll 16
    for (size_t step = 0; step < BLOCK_STEPS / 4; step++) {
        run_four_rounds(&first, messages[0] + offset, step);
        run_four_rounds(&second, messages[1] + offset, step);
    }
    states[0][0] = _mm_add_epi32(states[0][0], first.abef);
    states[0][1] = _mm_add_epi32(states[0][1], first.cdgh);
    states[1][0] = _mm_add_epi32(states[1][0], second.abef);
    states[1][1] = _mm_add_epi32(states[1][1], second.cdgh);
}

SHA_CODE void multibuffer_sha256_sha_ni(uint32_t state[][LANES], const char *const *messages,
                                        size_t blocks) {
    union {
        uint32_t words[SHA_NI_LANES][8];
        __m128i halves[SHA_NI_LANES][2];
    } states;
    for (size_t i = 0; i < 8; i++)
        for (size_t lane = 0; lane < SHA_NI_LANES; lane++)
            states.words[lane][i] = state[word_order[i]][lane];
    for (size_t block = 0; block < blocks; block++)
        run_block(states.halves, messages, block * BLOCK_BYTES);
    for (size_t i = 0; i < 8; i++)
        for (size_t lane = 0; lane < SHA_NI_LANES; lane++)
            state[word_order[i]][lane] = states.words[lane][i];
}
#endif
