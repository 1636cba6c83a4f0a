/* multibuffer_steps.h has the steps of RFC 1321 and FIPS 180-4, for vectors of any width. The loops
 * are unrolled so that the values stay in registers.
 *
 * A file that includes it first defines the type lane_words, the attributes INLINE, and
 * load_blocks, which sets out[i] to word i of every message's block. */
#pragma once

#include "src/base/hash/multibuffer_blocks.h"

#define ROTATE_LEFT(words, bits) ((words) << (bits) | (words) >> (32 - (bits)))
#define ROTATE_RIGHT(words, bits) ROTATE_LEFT(words, 32 - (bits))

static const uint32_t md5_constants[BLOCK_STEPS] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};
static const int md5_shifts[4][4] = {
    {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};

INLINE void load_state(lane_words *state, uint32_t lanes[][LANES], size_t words) {
    for (size_t i = 0; i < words; i++)
        memcpy(&state[i], lanes[i], sizeof *state);
}

INLINE void store_state(uint32_t lanes[][LANES], const lane_words *state, size_t words) {
    for (size_t i = 0; i < words; i++)
        memcpy(lanes[i], &state[i], sizeof *state);
}

INLINE void run_md5(uint32_t lanes[][LANES], const char *const *messages, size_t blocks) {
    lane_words state[4];
    load_state(state, lanes, 4);
    for (size_t block = 0; block < blocks; block++) {
        lane_words words[BLOCK_WORDS];
        load_blocks(messages, block * BLOCK_BYTES, words);
        lane_words a = state[0];
        lane_words b = state[1];
        lane_words c = state[2];
        lane_words d = state[3];
#pragma GCC unroll 64
        for (int step = 0; step < BLOCK_STEPS; step++) {
            int round = step / 16;
            const lane_words mixes[] = {d ^ (b & (c ^ d)), c ^ (d & (b ^ c)), b ^ c ^ d,
                                        c ^ (b | ~d)};
            const int positions[] = {step, 5 * step + 1, 3 * step + 5, 7 * step};
            lane_words sum = a + md5_constants[step] + words[positions[round] % BLOCK_WORDS];
            sum += mixes[round];
            a = d;
            d = c;
            c = b;
            b += ROTATE_LEFT(sum, md5_shifts[round][step % 4]);
        }
        state[0] += a;
        state[1] += b;
        state[2] += c;
        state[3] += d;
    }
    store_state(lanes, state, 4);
}

/* `words` holds the last sixteen words of the schedule, each at its step modulo 16. */
INLINE void extend_schedule(lane_words *words, int step) {
    lane_words early = words[(step + 1) % BLOCK_WORDS];
    lane_words late = words[(step + 14) % BLOCK_WORDS];
    words[step % BLOCK_WORDS] += (ROTATE_RIGHT(early, 7) ^ ROTATE_RIGHT(early, 18) ^ early >> 3) +
                                 (ROTATE_RIGHT(late, 17) ^ ROTATE_RIGHT(late, 19) ^ late >> 10) +
                                 words[(step + 9) % BLOCK_WORDS];
}

/* Instead of shifting the eight working words at each step, NAMED rotates their names. */
INLINE void run_sha256_step(lane_words *working, int step, const lane_words *word) {
#define NAMED(letter) working[((letter) - 'a' + BLOCK_STEPS - step) % 8]
    lane_words a = NAMED('a');
    lane_words e = NAMED('e');
    lane_words choice = NAMED('g') ^ (e & (NAMED('f') ^ NAMED('g')));
    lane_words majority = (a & NAMED('b')) | (NAMED('c') & (a | NAMED('b')));
    lane_words sum = NAMED('h') + sha256_constants[step] + *word + choice +
                     (ROTATE_RIGHT(e, 6) ^ ROTATE_RIGHT(e, 11) ^ ROTATE_RIGHT(e, 25));
    NAMED('d') += sum;
    NAMED('h') = sum + majority + (ROTATE_RIGHT(a, 2) ^ ROTATE_RIGHT(a, 13) ^ ROTATE_RIGHT(a, 22));
#undef NAMED
}

INLINE void run_sha256(uint32_t lanes[][LANES], const char *const *messages, size_t blocks) {
    lane_words state[8];
    load_state(state, lanes, 8);
    for (size_t block = 0; block < blocks; block++) {
        lane_words words[BLOCK_WORDS];
        load_blocks(messages, block * BLOCK_BYTES, words);
#pragma GCC unroll 16
        for (int i = 0; i < BLOCK_WORDS; i++)
            words[i] =
                (ROTATE_LEFT(words[i], 8) & 0x00ff00ff) | (ROTATE_RIGHT(words[i], 8) & 0xff00ff00);
        lane_words working[8];
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            working[i] = state[i];
#pragma GCC unroll 64
        for (int step = 0; step < BLOCK_STEPS; step++) {
            if (step >= BLOCK_WORDS)
                extend_schedule(words, step);
            run_sha256_step(working, step, &words[step % BLOCK_WORDS]);
        }
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            state[i] += working[i];
    }
    store_state(lanes, state, 8);
}
