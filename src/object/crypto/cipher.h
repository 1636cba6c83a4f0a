/* cipher.h: the key of one object or upload, and all that is derived from it. It does no I/O.
 * Invariants: The key itself is only ever the input of HKDF, with a label for each kind and
 *             purpose. Nothing derived from it outlives the call that needs it.
 *             Only the key of chunks is the same for two objects. All else is salted.
 * Threads:    Any. */
#pragma once

#include "keys/records/object_record.h"

enum {
    CIPHER_KEY_BYTES = 32,
    CIPHER_SALT_BYTES = 16,
    CIPHER_PROOF_BYTES = 16,
    CIPHER_CHECK_BYTES = CIPHER_SALT_BYTES + CIPHER_PROOF_BYTES,
};

/* The keys that one request can use. Zeroed, it has none. */
struct keyring {
    struct slice master; /* Or absent. */
    bool has_customer;
    uint8_t customer[CIPHER_KEY_BYTES];
};

void keyring_wipe(struct keyring *keys);
#define AUTO_KEYRING AUTO(keyring_wipe) struct keyring

/* Zeroed, it is that of a plain object, and every call below leaves things as they are. */
struct cipher {
    enum encryption_kind kind;
    uint8_t key[CIPHER_KEY_BYTES];
    /* The last byte is 1 if a master key masks digests, and is stored only then. */
    uint8_t key_check[CIPHER_CHECK_BYTES + 1];
};

extern const struct cipher no_cipher;

void cipher_wipe(struct cipher *cipher);
#define AUTO_CIPHER AUTO(cipher_wipe) struct cipher

/* For a new object, with a new salt. */
MUST_USE bool cipher_create(const struct keyring *keys, enum encryption_kind kind,
                            struct cipher *out, struct error *err);
/* Makes a new cipher of the master key mask digests, which needs format 2. */
void cipher_enable_masking(struct cipher *cipher);
bool encryption_masks_digests(const struct encryption *stored);
/* For a stored one. Fails with ERR_ACCESS_DENIED for a wrong customer key, and also fails for one
 * that is missing or of no use. `keys` may be NULL. */
MUST_USE bool cipher_unlock(const struct keyring *keys, const struct encryption *stored,
                            struct cipher *out, struct error *err);
/* What is stored. It borrows from the cipher. */
struct encryption cipher_encryption(const struct cipher *cipher);
/* Whether a chunk of one object can be a chunk of the other. */
bool cipher_shares_chunks(const struct cipher *a, const struct cipher *b);

struct slice cipher_salt(const struct cipher *cipher);
/* The caller wipes `out` if it is a key. */
void cipher_derive(const struct cipher *cipher, const char *purpose, struct slice context,
                   void *out, size_t len);

/* A digest gives a short payload away, so these hide those of an encrypted object. The first
 * acts under a customer's key alone, and cannot be undone: its result is the client's ETag. */
struct fingerprint cipher_hide_md5(const struct cipher *cipher, struct fingerprint fingerprint);
/* From what a client is shown to what is stored: it masks the checksum, and under the master key
 * seals the MD5. */
struct fingerprint cipher_mask(const struct cipher *cipher, struct fingerprint shown);
/* The reverse. The MD5 may have been unsealed already. */
struct fingerprint cipher_unmask(const struct cipher *cipher, struct fingerprint stored);
