/* cipher_payload.h seals and opens a chunk or an inline payload. Sealing compresses the bytes and
 * encrypts them with AES-256-SIV; opening reverses that.
 *
 * Invariants: Under one key, equal chunks are sealed to equal bytes, so they still deduplicate. The
 * encoding and the plain size are authenticated together with the bytes. Opening gives the bytes
 * that were sealed, or an error.
 *
 * Threads: Any thread may call these functions. One thread at a time may use an opener. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/object/crypto/cipher.h"

enum {
    SEAL_BYTES = 16 /* The most that sealing adds. */
};

/* Where a payload is stored, which selects its key. An inline payload is never shared, so it has a
 * key that only its object uses. */
enum payload_home {
    HOME_CHUNK,
    HOME_INLINE,
};

/* The cipher must not be zeroed, and `plain` must not be empty, because OpenSSL 3.0 cannot seal an
 * empty message. The result is written to `room`, which must hold plain.len + SEAL_BYTES. */
struct sealed cipher_seal(const struct cipher *cipher, enum payload_home home, struct slice plain,
                          char *room);

/* A reusable buffer that owns the bytes of the last payload opened. Zeroed, it is ready. */
struct opener {
    char *room;
    size_t capacity;
};

void opener_release(struct opener *opener);
/* `size` is the size of the plain bytes. Fails with ERR_CORRUPT if the payload is damaged or is not
 * encrypted. */
MUST_USE bool cipher_open(const struct cipher *cipher, enum payload_home home, struct sealed sealed,
                          uint64_t size, struct opener *opener, struct slice *out,
                          struct error *err);
