/* checksum.h puts every digest and CRC that S3 offers for a payload behind one interface, struct
 * hasher. It also defines struct sha256, by which chunks are named.
 *
 * Threads: Any thread may call these functions, but only one at a time may use a hasher. */
#pragma once

#include <openssl/md5.h>
#include <openssl/sha.h>

#include "src/base/hash/xxhash.h"

struct sha256 {
    uint8_t bytes[SHA256_DIGEST_LENGTH];
};

struct sha256 sha256_of(struct slice bytes);
/* HMAC-SHA256 with a key of any length. */
struct sha256 sha256_hmac(struct slice key, struct slice message);

static inline struct slice sha256_slice(const struct sha256 *sha) {
    return slice_at(sha->bytes, sizeof sha->bytes);
}

static inline bool sha256_equal(const struct sha256 *a, const struct sha256 *b) {
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

/* In byte order, for a GTree. */
static inline int sha256_compare(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct sha256));
}

struct sha256_text {
    char text[2 * SHA256_DIGEST_LENGTH + 1];
};

struct sha256_text sha256_hex(const struct sha256 *sha);

/* These numbers are stored. */
enum checksum_kind {
    CHECKSUM_NONE = 0,
    CHECKSUM_MD5 = 1,
    CHECKSUM_CRC32 = 2,
    CHECKSUM_CRC32C = 3,
    CHECKSUM_CRC64NVME = 4,
    CHECKSUM_SHA1 = 5,
    CHECKSUM_SHA256 = 6,
    CHECKSUM_SHA512 = 7,
    CHECKSUM_XXHASH64 = 8,
    CHECKSUM_XXHASH3 = 9,
    CHECKSUM_XXHASH128 = 10,
    CHECKSUM_KINDS,
    /* Not an algorithm, but an MD5 that src/object/crypto/etag_seal.h has encrypted. It may appear
     * only in place of an MD5. */
    CHECKSUM_SEALED_MD5 = 64,
};

enum {
    SEALED_MD5_BYTES = 40
};

/* A CRC or an xxHash is big-endian, as S3 sends it. */
struct checksum {
    enum checksum_kind kind;
    uint8_t bytes[SHA512_DIGEST_LENGTH];
};

/* Returns the name as S3 spells it, such as "CRC32", or NULL for CHECKSUM_NONE. */
const char *checksum_kind_name(enum checksum_kind kind);
size_t checksum_size(enum checksum_kind kind);
struct slice checksum_slice(const struct checksum *checksum);
bool checksum_equal(const struct checksum *a, const struct checksum *b);
bool checksum_is_crc(enum checksum_kind kind);
/* Makes `whole` the CRC of its own bytes followed by those of `next`, a CRC of the same kind. */
void checksum_extend(struct checksum *whole, const struct checksum *next, uint64_t next_len);

/* A running checksum. It holds no resources, and does nothing if its kind is CHECKSUM_NONE. */
struct hasher {
    enum checksum_kind kind;
    union {
        uint64_t crc;
        MD5_CTX md5;
        SHA_CTX sha1;
        SHA256_CTX sha256;
        SHA512_CTX sha512;
        struct xxhash_state xxhash;
    };
};

void hasher_start(struct hasher *hasher, enum checksum_kind kind);
void hasher_update(struct hasher *hasher, struct slice bytes);
struct checksum hasher_finish(struct hasher *hasher);
