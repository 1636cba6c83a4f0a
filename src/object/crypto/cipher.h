/* cipher.h holds the encryption key of one object or upload, for SSE-S3 (the master key) or SSE-C
 * (a customer's key). It checks the key, derives other keys from it, and hides the object's
 * digests. cipher_payload.h encrypts the bytes.
 *
 * Invariants: The key itself is only ever the input of HKDF, with a distinct label for each kind of
 * encryption and each purpose. No derived key outlives the call that needs it. Only the key for
 * chunks is the same for two objects; everything else is salted.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/object_record.h"

enum {
    CIPHER_KEY_BYTES = 32,
    CIPHER_SALT_BYTES = 16,
    CIPHER_PROOF_BYTES = 16,
    CIPHER_CHECK_BYTES = CIPHER_SALT_BYTES + CIPHER_PROOF_BYTES,
};

struct master_key;
struct vault;

/* The keys that one request can use. Zeroed, it has none. */
struct keyring {
    struct vault *vault; /* NULL if this node has no master key. */
    bool has_customer;
    uint8_t customer[CIPHER_KEY_BYTES];
};

void keyring_wipe(struct keyring *keys);
#define AUTO_KEYRING AUTO(keyring_wipe) struct keyring

/* A zeroed cipher stands for an unencrypted object, whose digests the functions below leave
 * unchanged. */
struct cipher {
    enum encryption_kind kind;
    uint8_t key[CIPHER_KEY_BYTES];
    /* The salt, a proof of the key that is derived from the salt, and one more byte. That byte is 1
     * if the master key masks the digests, and is stored only then. */
    uint8_t key_check[CIPHER_CHECK_BYTES + 1];
};

extern const struct cipher no_cipher;

void cipher_wipe(struct cipher *cipher);
#define AUTO_CIPHER AUTO(cipher_wipe) struct cipher

/* Makes a cipher without a salt, which can only derive. */
void cipher_of_master_key(const struct master_key *key, struct cipher *out);
/* A check value is a salt and a proof, which tell the key from any other. */
struct slice cipher_key_make_check(const struct master_key *key, struct arena *arena);
bool cipher_key_has_check(const struct master_key *key, struct slice check);

/* Makes the cipher of a new object, with a new salt. Under SSE-S3 it has the current master key,
 * whose number is the salt's first byte. */
MUST_USE bool cipher_create(const struct keyring *keys, enum encryption_kind kind,
                            struct cipher *out, struct error *err);
/* Turns on the masking of digests for a new cipher, if it uses the master key. This needs format
 * 2. */
void cipher_enable_masking(struct cipher *cipher);
bool encryption_masks_digests(const struct encryption *stored);
/* Makes the cipher of a stored object. Fails with ERR_ACCESS_DENIED if the customer's key is wrong.
 * Also fails if a needed key is missing, or if a customer's key is given for an object that uses
 * none. `keys` may be NULL. */
MUST_USE bool cipher_unlock(const struct keyring *keys, const struct encryption *stored,
                            struct cipher *out, struct error *err);
/* Returns what is stored with the object. The result borrows from the cipher. */
struct encryption cipher_encryption(const struct cipher *cipher);
/* Whether objects with these two ciphers can reference the same stored chunk. */
bool cipher_shares_chunks(const struct cipher *a, const struct cipher *b);

struct slice cipher_salt(const struct cipher *cipher);
/* Derives `len` bytes from the key with HKDF. The caller must wipe `out` if it is a key. */
void cipher_derive(const struct cipher *cipher, const char *purpose, struct slice context,
                   void *out, size_t len);

/* A digest would give a short payload away, so the next three functions hide the digests of an
 * encrypted object.
 *
 * cipher_hide_md5 acts only under a customer's key. It cannot be undone: its result is the ETag
 * that the client sees. */
struct fingerprint cipher_hide_md5(const struct cipher *cipher, struct fingerprint fingerprint);
/* Converts the digests that a client is shown into those that are stored. It masks the checksum
 * and, under the master key, seals the MD5. */
struct fingerprint cipher_mask(const struct cipher *cipher, struct fingerprint shown);
/* Reverses cipher_mask. Accepts an MD5 that has been unsealed already. */
struct fingerprint cipher_unmask(const struct cipher *cipher, struct fingerprint stored);
