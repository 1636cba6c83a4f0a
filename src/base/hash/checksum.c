/* OpenSSL's direct digest calls are used on purpose: the EVP ones allocate and take a lock. */
#include "src/base/hash/checksum.h"

#include <openssl/hmac.h>

#include "src/base/codec.h"
#include "src/base/hash/crc.h"
#include "src/base/log.h"
#include "src/base/text.h"

static const struct {
    const char *name;
    size_t size;
    const struct crc_shape *crc;
} kinds[CHECKSUM_KINDS] = {
    [CHECKSUM_MD5] = {"MD5", MD5_DIGEST_LENGTH, NULL},
    [CHECKSUM_CRC32] = {"CRC32", 4, &CRC_32},
    [CHECKSUM_CRC32C] = {"CRC32C", 4, &CRC_32C},
    [CHECKSUM_CRC64NVME] = {"CRC64NVME", 8, &CRC_64NVME},
    [CHECKSUM_SHA1] = {"SHA1", SHA_DIGEST_LENGTH, NULL},
    [CHECKSUM_SHA256] = {"SHA256", SHA256_DIGEST_LENGTH, NULL},
    [CHECKSUM_SHA512] = {"SHA512", SHA512_DIGEST_LENGTH, NULL},
    [CHECKSUM_XXHASH64] = {"XXHASH64", 8, NULL},
    [CHECKSUM_XXHASH3] = {"XXHASH3", 8, NULL},
    [CHECKSUM_XXHASH128] = {"XXHASH128", 16, NULL},
};

struct sha256 sha256_of(struct slice bytes) {
    struct sha256 sha;
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, bytes.ptr, bytes.len);
    SHA256_Final(sha.bytes, &state);
    return sha;
}

struct sha256_text sha256_hex(const struct sha256 *sha) {
    struct sha256_text out;
    hex_write(sha->bytes, sizeof sha->bytes, out.text);
    return out;
}

const char *checksum_kind_name(enum checksum_kind kind) {
    return kinds[kind].name;
}

size_t checksum_size(enum checksum_kind kind) {
    return kind == CHECKSUM_SEALED_MD5 ? SEALED_MD5_BYTES : kinds[kind].size;
}

struct slice checksum_slice(const struct checksum *checksum) {
    return slice_at(checksum->bytes, checksum_size(checksum->kind));
}

bool checksum_equal(const struct checksum *a, const struct checksum *b) {
    return a->kind == b->kind && slice_equal(checksum_slice(a), checksum_slice(b));
}

bool checksum_is_crc(enum checksum_kind kind) {
    return kind < CHECKSUM_KINDS && kinds[kind].crc != NULL;
}

static uint64_t crc_value(const struct checksum *checksum) {
    struct cursor cursor = {.rest = checksum_slice(checksum)};
    return cursor_fixed(&cursor, checksum_size(checksum->kind));
}

void checksum_extend(struct checksum *whole, const struct checksum *next, uint64_t next_len) {
    g_assert(checksum_is_crc(whole->kind) && whole->kind == next->kind);
    uint64_t crc =
        crc_combine(*kinds[whole->kind].crc, crc_value(whole), crc_value(next), next_len);
    codec_store(whole->bytes, crc, checksum_size(whole->kind));
}

void hasher_start(struct hasher *hasher, enum checksum_kind kind) {
    hasher->kind = kind;
    switch (kind) {
    case CHECKSUM_MD5:
        MD5_Init(&hasher->md5);
        break;
    case CHECKSUM_SHA1:
        SHA1_Init(&hasher->sha1);
        break;
    case CHECKSUM_SHA256:
        SHA256_Init(&hasher->sha256);
        break;
    case CHECKSUM_SHA512:
        SHA512_Init(&hasher->sha512);
        break;
    case CHECKSUM_XXHASH64:
        xxhash64_start(&hasher->xxhash);
        break;
    case CHECKSUM_XXHASH3:
    case CHECKSUM_XXHASH128:
        xxhash3_start(&hasher->xxhash);
        break;
    default:
        hasher->crc = 0;
    }
}

void hasher_update(struct hasher *hasher, struct slice bytes) {
    switch (hasher->kind) {
    case CHECKSUM_MD5:
        MD5_Update(&hasher->md5, bytes.ptr, bytes.len);
        break;
    case CHECKSUM_SHA1:
        SHA1_Update(&hasher->sha1, bytes.ptr, bytes.len);
        break;
    case CHECKSUM_SHA256:
        SHA256_Update(&hasher->sha256, bytes.ptr, bytes.len);
        break;
    case CHECKSUM_SHA512:
        SHA512_Update(&hasher->sha512, bytes.ptr, bytes.len);
        break;
    case CHECKSUM_XXHASH64:
        xxhash64_update(&hasher->xxhash, bytes);
        break;
    case CHECKSUM_XXHASH3:
    case CHECKSUM_XXHASH128:
        xxhash3_update(&hasher->xxhash, bytes);
        break;
    case CHECKSUM_CRC32:
        hasher->crc = crc_32((uint32_t)hasher->crc, bytes);
        break;
    case CHECKSUM_CRC32C:
        hasher->crc = crc_32c((uint32_t)hasher->crc, bytes);
        break;
    case CHECKSUM_CRC64NVME:
        hasher->crc = crc_64nvme(hasher->crc, bytes);
        break;
    default:
        break;
    }
}

struct checksum hasher_finish(struct hasher *hasher) {
    struct checksum out = {.kind = hasher->kind};
    switch (hasher->kind) {
    case CHECKSUM_MD5:
        MD5_Final(out.bytes, &hasher->md5);
        break;
    case CHECKSUM_SHA1:
        SHA1_Final(out.bytes, &hasher->sha1);
        break;
    case CHECKSUM_SHA256:
        SHA256_Final(out.bytes, &hasher->sha256);
        break;
    case CHECKSUM_SHA512:
        SHA512_Final(out.bytes, &hasher->sha512);
        break;
    case CHECKSUM_XXHASH64:
        xxhash64_finish(&hasher->xxhash, out.bytes);
        break;
    case CHECKSUM_XXHASH3:
        xxhash3_finish_64(&hasher->xxhash, out.bytes);
        break;
    case CHECKSUM_XXHASH128:
        xxhash3_finish_128(&hasher->xxhash, out.bytes);
        break;
    default:
        codec_store(out.bytes, hasher->crc, checksum_size(hasher->kind));
    }
    return out;
}

struct sha256 sha256_hmac(struct slice key, struct slice message) {
    struct sha256 mac;
    if (!HMAC(EVP_sha256(), key.ptr, (int)key.len, (const uint8_t *)message.ptr, message.len,
              mac.bytes, NULL))
        log_fatal("OpenSSL cannot compute an HMAC");
    return mac;
}
