/* crc.h computes the three CRCs of S3. Pass 0 as `crc` at first, and the previous result to
 * continue.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/base/slice.h"

uint32_t crc_32(uint32_t crc, struct slice bytes);
uint32_t crc_32c(uint32_t crc, struct slice bytes);
uint64_t crc_64nvme(uint64_t crc, struct slice bytes);

struct crc_shape {
    uint64_t polynomial; /* Reflected. */
    unsigned bits;
};
extern const struct crc_shape CRC_32, CRC_32C, CRC_64NVME;

/* Returns the CRC of two byte strings joined, given the CRC of each. */
uint64_t crc_combine(struct crc_shape shape, uint64_t first, uint64_t second, uint64_t second_len);
