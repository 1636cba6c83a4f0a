/* cipher_payload.h: compresses and encrypts a chunk or an inline payload, with AES-256-SIV.
 * Invariants: Under one key, equal chunks give equal bytes, so they deduplicate.
 *             The encoding and the plain size are authenticated with the bytes.
 *             Opening gives the bytes that were sealed, or an error.
 * Threads:    Any. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/object/crypto/cipher.h"

enum {
    SEAL_BYTES = 16 /* The most that sealing adds. */
};

/* An inline payload is never shared, so its key is the object's alone. */
enum payload_home {
    HOME_CHUNK,
    HOME_INLINE,
};

/* Neither may be empty: not the cipher, and not `plain`, which OpenSSL 3.0 could not seal.
 * The result is in `room`, which holds plain.len + SEAL_BYTES. */
struct sealed cipher_seal(const struct cipher *cipher, enum payload_home home, struct slice plain,
                          char *room);

/* Owns the bytes of the last payload opened. Zeroed, it is ready. */
struct opener {
    char *room;
    size_t capacity;
};

void opener_release(struct opener *opener);
/* `size` is the plain one. Fails with ERR_CORRUPT, also for a payload that is not encrypted. */
MUST_USE bool cipher_open(const struct cipher *cipher, enum payload_home home, struct sealed sealed,
                          uint64_t size, struct opener *opener, struct slice *out,
                          struct error *err);
