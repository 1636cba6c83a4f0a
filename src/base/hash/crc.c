#include "src/base/hash/crc.h"

#include <isa-l/crc.h>
#include <pthread.h>
#ifdef __x86_64__
#include <wmmintrin.h>
#endif

#include "src/base/hash/cpu_features.h"

const struct crc_shape CRC_32 = {0xedb88320, 32};
const struct crc_shape CRC_32C = {0x82f63b78, 32};
const struct crc_shape CRC_64NVME = {0x9a6c9329ac4bc9b5, 64};

uint32_t crc_32(uint32_t crc, struct slice bytes) {
    return crc32_gzip_refl(crc, (const uint8_t *)bytes.ptr, bytes.len);
}

uint32_t crc_32c(uint32_t crc, struct slice bytes) {
    g_assert(bytes.len <= INT_MAX);
    /* Unlike ISA-L's other CRCs, crc32_iscsi leaves the inversions to its caller. */
    return ~crc32_iscsi((uint8_t *)bytes.ptr, (int)bytes.len, ~crc);
}

static uint64_t times_x(struct crc_shape shape, uint64_t value) {
    return value >> 1 ^ (value & 1 ? shape.polynomial : 0);
}

enum {
    /* Eight blocks of 16 bytes, so that no multiplication waits for the one before it. */
    FOLD_BLOCKS = 8,
    FOLD_BYTES = 16 * FOLD_BLOCKS,
};

/* ISA-L has CRC-64/NVME only from 2.31, and Debian 12 has 2.30, so it is computed here. Table k
 * gives the effect of a byte that k further bytes follow. */
static uint64_t nvme_tables[8][256];
/* The multipliers that move the first and the second half of a block FOLD_BYTES further. */
static uint64_t nvme_factors[2];

static uint64_t nvme_power_of_x(unsigned exponent) {
    uint64_t power = (uint64_t)1 << 63;
    while (exponent--)
        power = times_x(CRC_64NVME, power);
    return power;
}

static void fill_nvme_tables(void) {
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t value = byte;
        for (unsigned table = 0; table < 8; table++) {
            for (unsigned bit = 0; bit < 8; bit++)
                value = times_x(CRC_64NVME, value);
            nvme_tables[table][byte] = value;
        }
    }
    /* Each exponent is one less, because multiplying reflected numbers also multiplies by x. */
    nvme_factors[0] = nvme_power_of_x(8 * FOLD_BYTES + 64 - 1);
    nvme_factors[1] = nvme_power_of_x(8 * FOLD_BYTES - 1);
}

static uint64_t nvme_by_tables(uint64_t state, struct slice bytes) {
    size_t at = 0;
    for (; at + 8 <= bytes.len; at += 8) {
        uint64_t word;
        memcpy(&word, bytes.ptr + at, sizeof word);
        word = GUINT64_FROM_LE(word) ^ state;
        state = 0;
#pragma GCC unroll 8
        for (unsigned byte = 0; byte < 8; byte++)
            state ^= nvme_tables[7 - byte][word >> (8 * byte) & 0xff];
    }
    for (; at < bytes.len; at++)
        state = state >> 8 ^ nvme_tables[0][(state ^ (uint8_t)bytes.ptr[at]) & 0xff];
    return state;
}

#ifdef __x86_64__
/* Folds the bytes, a multiple of FOLD_BYTES, into FOLD_BYTES that leave the same remainder. */
CLMUL_CODE static uint64_t nvme_by_folding(uint64_t state, struct slice bytes) {
    __m128i factors = _mm_loadu_si128((const void *)nvme_factors);
    __m128i blocks[FOLD_BLOCKS];
    memcpy(blocks, bytes.ptr, sizeof blocks);
    blocks[0] ^= _mm_cvtsi64_si128((long long)state);
    for (size_t at = FOLD_BYTES; at < bytes.len; at += FOLD_BYTES) {
#pragma GCC unroll 8
        for (size_t i = 0; i < FOLD_BLOCKS; i++)
            blocks[i] = _mm_clmulepi64_si128(blocks[i], factors, 0x00) ^
                        _mm_clmulepi64_si128(blocks[i], factors, 0x11) ^
                        _mm_loadu_si128((const void *)(bytes.ptr + at + i * sizeof *blocks));
    }
    char folded[FOLD_BYTES];
    memcpy(folded, blocks, sizeof folded);
    return nvme_by_tables(0, slice_at(folded, sizeof folded));
}
#endif

uint64_t crc_64nvme(uint64_t crc, struct slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_nvme_tables);
    uint64_t state = ~crc;
#ifdef __x86_64__
    if (processor.has_clmul && bytes.len >= FOLD_BYTES) {
        size_t foldable = bytes.len - bytes.len % FOLD_BYTES;
        state = nvme_by_folding(state, slice_head(bytes, foldable));
        bytes = slice_skip(bytes, foldable);
    }
#endif
    return ~nvme_by_tables(state, bytes);
}

/* Returns the product of two polynomials, modulo the CRC's polynomial. The top bit is x^0. */
static uint64_t multiply(struct crc_shape shape, uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (uint64_t bit = (uint64_t)1 << (shape.bits - 1); bit; bit >>= 1) {
        if (a & bit)
            product ^= b;
        b = times_x(shape, b);
    }
    return product;
}

uint64_t crc_combine(struct crc_shape shape, uint64_t first, uint64_t second, uint64_t second_len) {
    /* Appending a byte multiplies by x^8. */
    uint64_t power = (uint64_t)1 << (shape.bits - 1 - 8);
    for (; second_len; second_len >>= 1) {
        if (second_len & 1)
            first = multiply(shape, first, power);
        power = multiply(shape, power, power);
    }
    return first ^ second;
}
