#include "src/object/crypto/cipher.h"

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/kdf.h>
#include <openssl/params.h>

#include "src/base/log.h"
#include "src/base/random.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/vault.h"

const struct cipher no_cipher;

void keyring_wipe(struct keyring *keys) {
    OPENSSL_cleanse(keys, sizeof *keys);
}

void cipher_wipe(struct cipher *cipher) {
    OPENSSL_cleanse(cipher, sizeof *cipher);
}

struct slice cipher_salt(const struct cipher *cipher) {
    return slice_at(cipher->key_check, CIPHER_SALT_BYTES);
}

void cipher_derive(const struct cipher *cipher, const char *purpose, struct slice context,
                   void *out, size_t len) {
    g_assert(cipher->kind);
    g_autoptr(GString) info = g_string_new(NULL);
    g_string_printf(info, "talus %s %s:", cipher->kind == ENCRYPTION_MASTER ? "sse-s3" : "sse-c",
                    purpose);
    slice_append(info, context);
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, "SHA256", 0),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, (void *)cipher->key,
                                          sizeof cipher->key),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, info->str, info->len),
        OSSL_PARAM_construct_end(),
    };
    EVP_KDF *hkdf = EVP_KDF_fetch(NULL, OSSL_KDF_NAME_HKDF, NULL);
    EVP_KDF_CTX *state = EVP_KDF_CTX_new(hkdf);
    if (!state || EVP_KDF_derive(state, out, len, parameters) != 1)
        log_fatal("OpenSSL cannot derive a key");
    EVP_KDF_CTX_free(state);
    EVP_KDF_free(hkdf);
}

static void load_key(enum encryption_kind kind, const uint8_t key[CIPHER_KEY_BYTES],
                     const void *salt, struct cipher *out) {
    out->kind = kind;
    memcpy(out->key, key, sizeof out->key);
    memcpy(out->key_check, salt, CIPHER_SALT_BYTES);
    cipher_derive(out, "check", cipher_salt(out), out->key_check + CIPHER_SALT_BYTES,
                  CIPHER_PROOF_BYTES);
}

/* Returns whether the check value, which may have a masking mark, is that key's. */
static bool load_checked(enum encryption_kind kind, const uint8_t key[CIPHER_KEY_BYTES],
                         struct slice check, struct cipher *out) {
    load_key(kind, key, check.ptr, out);
    return CRYPTO_memcmp(out->key_check, check.ptr, CIPHER_CHECK_BYTES) == 0;
}

void cipher_of_master_key(const struct master_key *key, struct cipher *out) {
    *out = (struct cipher){.kind = ENCRYPTION_MASTER};
    memcpy(out->key, key->bytes, sizeof out->key);
}

struct slice cipher_key_make_check(const struct master_key *key, struct arena *arena) {
    AUTO_CIPHER cipher = {0};
    uint8_t salt[CIPHER_SALT_BYTES];
    random_fill(salt, sizeof salt);
    load_key(ENCRYPTION_MASTER, key->bytes, salt, &cipher);
    return arena_copy(arena, cipher_encryption(&cipher).key_check);
}

bool cipher_key_has_check(const struct master_key *key, struct slice check) {
    AUTO_CIPHER cipher = {0};
    return check.len == CIPHER_CHECK_BYTES &&
           load_checked(ENCRYPTION_MASTER, key->bytes, check, &cipher);
}

static bool refuse_master_key(struct error *err) {
    return error_explain(err, ERR_INTERNAL,
                         "This node's TALUS_MASTER_KEY is not the one that the stored data is "
                         "encrypted with.");
}

bool cipher_create(const struct keyring *keys, enum encryption_kind kind, struct cipher *out,
                   struct error *err) {
    *out = no_cipher;
    if (!kind)
        return true;
    uint8_t salt[CIPHER_SALT_BYTES];
    random_fill(salt, sizeof salt);
    if (kind == ENCRYPTION_CUSTOMER) {
        g_assert(keys->has_customer);
        load_key(kind, keys->customer, salt, out);
        return true;
    }
    if (!keys->vault)
        return error_explain(err, ERR_NOT_IMPLEMENTED,
                             "Server-side encryption with AES256 (SSE-S3) needs TALUS_MASTER_KEY, "
                             "and this node has none.");
    const struct master_key *key = vault_current(keys->vault);
    if (!key)
        return refuse_master_key(err);
    salt[0] = key->number;
    load_key(kind, key->bytes, salt, out);
    return true;
}

void cipher_enable_masking(struct cipher *cipher) {
    cipher->key_check[CIPHER_CHECK_BYTES] = cipher->kind == ENCRYPTION_MASTER;
}

static bool has_masking_mark(struct slice key_check) {
    return key_check.len == CIPHER_CHECK_BYTES + 1 && key_check.ptr[CIPHER_CHECK_BYTES] == 1;
}

bool encryption_masks_digests(const struct encryption *stored) {
    return stored->kind == ENCRYPTION_CUSTOMER || has_masking_mark(stored->key_check);
}

static bool require_key_of_kind(const struct keyring *keys, enum encryption_kind kind,
                                struct error *err) {
    if (kind != ENCRYPTION_CUSTOMER && keys->has_customer)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The encryption parameters are not applicable to this object.");
    if (kind == ENCRYPTION_CUSTOMER && !keys->has_customer)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The object is encrypted with a customer's key (SSE-C), which the "
                             "request must provide.");
    if (kind == ENCRYPTION_MASTER && !keys->vault)
        return error_explain(err, ERR_INTERNAL,
                             "The object is encrypted, and this node has no TALUS_MASTER_KEY.");
    return true;
}

struct trial {
    struct slice check;
    struct cipher *cipher;
};

static bool try_master_key(const struct master_key *key, void *context) {
    const struct trial *trial = context;
    return load_checked(ENCRYPTION_MASTER, key->bytes, trial->check, trial->cipher);
}

bool cipher_unlock(const struct keyring *keys, const struct encryption *stored, struct cipher *out,
                   struct error *err) {
    static const struct keyring no_keys;
    keys = keys ? keys : &no_keys;
    *out = no_cipher;
    if (!require_key_of_kind(keys, stored->kind, err))
        return false;
    if (!stored->kind)
        return true;
    if (has_masking_mark(stored->key_check))
        out->key_check[CIPHER_CHECK_BYTES] = 1;
    else if (stored->key_check.len != CIPHER_CHECK_BYTES)
        return error_set(err, ERR_CORRUPT, "a key's check value has the wrong size");
    struct slice check = stored->key_check;
    if (stored->kind == ENCRYPTION_CUSTOMER
            ? load_checked(stored->kind, keys->customer, check, out)
            : vault_search(keys->vault, (uint8_t)check.ptr[0], try_master_key,
                           &(struct trial){check, out}) != NULL)
        return true;
    cipher_wipe(out);
    if (stored->kind == ENCRYPTION_CUSTOMER)
        return error_explain(
            err, ERR_ACCESS_DENIED,
            "The customer's key (SSE-C) is not the one that encrypted the object.");
    return refuse_master_key(err);
}

struct encryption cipher_encryption(const struct cipher *cipher) {
    if (!cipher->kind)
        return (struct encryption){0};
    size_t len = CIPHER_CHECK_BYTES + cipher->key_check[CIPHER_CHECK_BYTES];
    return (struct encryption){cipher->kind, slice_at(cipher->key_check, len)};
}

bool cipher_shares_chunks(const struct cipher *a, const struct cipher *b) {
    return a->kind == b->kind && CRYPTO_memcmp(a->key, b->key, sizeof a->key) == 0;
}

/* Derives a value of the size of a `kind` digest from the salt, the MD5 and `kind`. */
static struct checksum derive_digest(const struct cipher *cipher, const char *purpose,
                                     const struct checksum *md5, enum checksum_kind kind) {
    uint8_t context[CIPHER_SALT_BYTES + MD5_DIGEST_LENGTH + 1];
    memcpy(context, cipher_salt(cipher).ptr, CIPHER_SALT_BYTES);
    memcpy(context + CIPHER_SALT_BYTES, md5->bytes, MD5_DIGEST_LENGTH);
    context[sizeof context - 1] = kind;
    struct checksum digest = {.kind = kind};
    cipher_derive(cipher, purpose, slice_at(context, sizeof context), digest.bytes,
                  checksum_size(kind));
    return digest;
}

struct fingerprint cipher_hide_md5(const struct cipher *cipher, struct fingerprint fingerprint) {
    if (cipher->kind == ENCRYPTION_CUSTOMER)
        fingerprint.md5 = derive_digest(cipher, "etag", &fingerprint.md5, CHECKSUM_MD5);
    return fingerprint;
}

/* Masks or unmasks the checksum. The parts of an upload share a salt, so the mask also depends on
 * the ETag, which makes it differ from part to part. */
static struct fingerprint xor_checksum_mask(const struct cipher *cipher,
                                            struct fingerprint fingerprint) {
    struct checksum *checksum = &fingerprint.checksum;
    struct encryption encryption = cipher_encryption(cipher);
    if (!encryption_masks_digests(&encryption) || !checksum->kind)
        return fingerprint;
    struct checksum mask = derive_digest(cipher, "checksum", &fingerprint.md5, checksum->kind);
    for (size_t i = 0; i < checksum_size(checksum->kind); i++)
        checksum->bytes[i] ^= mask.bytes[i];
    return fingerprint;
}

struct fingerprint cipher_mask(const struct cipher *cipher, struct fingerprint shown) {
    struct fingerprint stored = xor_checksum_mask(cipher, shown);
    if (has_masking_mark(cipher_encryption(cipher).key_check))
        stored.md5 = etag_seal(cipher, &shown.md5);
    return stored;
}

struct fingerprint cipher_unmask(const struct cipher *cipher, struct fingerprint stored) {
    if (cipher->kind == ENCRYPTION_MASTER && stored.md5.kind == CHECKSUM_SEALED_MD5)
        stored.md5 = etag_unseal_with(cipher, &stored.md5);
    return xor_checksum_mask(cipher, stored);
}
