/* This follows RFC 1321 and FIPS 180-4. The loops are unrolled so that all values stay in
 * registers. */
#include "src/base/hash/multibuffer_blocks.h"

#include "src/base/hash/cpu_features.h"

#define INLINE AVX512_CODE static inline __attribute__((always_inline))
#define ROTATE_LEFT(words, bits) ((words) << (bits) | (words) >> (32 - (bits)))
#define ROTATE_RIGHT(words, bits) ROTATE_LEFT(words, 32 - (bits))

enum {
    BLOCK_WORDS = 16,
    STEPS = 64,
};

static const uint32_t md5_constants[STEPS] = {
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

static const uint32_t sha256_constants[STEPS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

/* out[i] gets word i of every message's block. Four perfect shuffles transpose the square. */
INLINE void load_blocks(const char *const messages[LANES], size_t offset, lane_words *out) {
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

AVX512_CODE void multibuffer_blocks_md5(lane_words *state, const char *const messages[LANES],
                                        size_t blocks) {
    for (size_t block = 0; block < blocks; block++) {
        lane_words words[BLOCK_WORDS];
        load_blocks(messages, block * BLOCK_BYTES, words);
        lane_words a = state[0];
        lane_words b = state[1];
        lane_words c = state[2];
        lane_words d = state[3];
#pragma GCC unroll 64
        for (int step = 0; step < STEPS; step++) {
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
#define NAMED(letter) working[((letter) - 'a' + STEPS - step) % 8]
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

AVX512_CODE void multibuffer_blocks_sha256(lane_words *state, const char *const messages[LANES],
                                           size_t blocks) {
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
        for (int step = 0; step < STEPS; step++) {
            if (step >= BLOCK_WORDS)
                extend_schedule(words, step);
            run_sha256_step(working, step, &words[step % BLOCK_WORDS]);
        }
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            state[i] += working[i];
    }
}
