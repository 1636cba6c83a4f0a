#include "src/base/crc.h"

#include <isa-l/crc.h>
#include <pthread.h>

const struct crc_shape CRC_32 = {0xedb88320, 32};
const struct crc_shape CRC_32C = {0x82f63b78, 32};
const struct crc_shape CRC_64NVME = {0x9a6c9329ac4bc9b5, 64};

uint32_t crc_32(uint32_t crc, struct slice bytes) {
    return crc32_gzip_refl(crc, (const uint8_t *)bytes.ptr, bytes.len);
}

uint32_t crc_32c(uint32_t crc, struct slice bytes) {
    g_assert(bytes.len <= INT_MAX);
    /* Unlike its siblings, this call leaves the inversions to its caller. */
    return ~crc32_iscsi((uint8_t *)bytes.ptr, (int)bytes.len, ~crc);
}

static uint64_t times_x(struct crc_shape shape, uint64_t value) {
    return value >> 1 ^ (value & 1 ? shape.polynomial : 0);
}

/* ISA-L has this CRC only from 2.31, and Debian 12 has 2.30. Table k covers k further bytes. */
static uint64_t nvme_tables[8][256];

static void fill_nvme_tables(void) {
    for (unsigned byte = 0; byte < 256; byte++) {
        uint64_t value = byte;
        for (unsigned table = 0; table < 8; table++) {
            for (unsigned bit = 0; bit < 8; bit++)
                value = times_x(CRC_64NVME, value);
            nvme_tables[table][byte] = value;
        }
    }
}

uint64_t crc_64nvme(uint64_t crc, struct slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_nvme_tables);
    crc = ~crc;
    size_t at = 0;
    for (; at + 8 <= bytes.len; at += 8) {
        uint64_t word;
        memcpy(&word, bytes.ptr + at, sizeof word);
        word = GUINT64_FROM_LE(word) ^ crc;
        crc = 0;
#pragma GCC unroll 8
        for (unsigned byte = 0; byte < 8; byte++)
            crc ^= nvme_tables[7 - byte][word >> (8 * byte) & 0xff];
    }
    for (; at < bytes.len; at++)
        crc = crc >> 8 ^ nvme_tables[0][(crc ^ (uint8_t)bytes.ptr[at]) & 0xff];
    return ~crc;
}

/* The product of two polynomials, modulo the CRC's. The top bit is x^0. */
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
