/* A sealed MD5 is the salt, a tag and the masked MD5. As in SIV, the tag is derived from the MD5,
 * and the mask from the tag. The parts of an upload therefore have different masks, though they
 * share a salt. */
#include "src/object/crypto/etag_seal.h"

#include <openssl/crypto.h>

#include "src/object/crypto/vault.h"

enum {
    TAG_BYTES = 8,
    TAG_AT = CIPHER_SALT_BYTES,
    MASKED_AT = TAG_AT + TAG_BYTES,
};
G_STATIC_ASSERT(MASKED_AT + MD5_DIGEST_LENGTH == SEALED_MD5_BYTES);

static void derive_tag(const struct cipher *cipher, const uint8_t *salt, const struct checksum *md5,
                       uint8_t *out) {
    uint8_t context[CIPHER_SALT_BYTES + MD5_DIGEST_LENGTH];
    memcpy(context, salt, CIPHER_SALT_BYTES);
    memcpy(context + CIPHER_SALT_BYTES, md5->bytes, MD5_DIGEST_LENGTH);
    cipher_derive(cipher, "etag-tag", slice_at(context, sizeof context), out, TAG_BYTES);
}

static void apply_mask(const struct cipher *cipher, const struct checksum *sealed,
                       const uint8_t *in, uint8_t *out) {
    uint8_t mask[MD5_DIGEST_LENGTH];
    cipher_derive(cipher, "etag-mask", slice_at(sealed->bytes, MASKED_AT), mask, sizeof mask);
    for (size_t i = 0; i < sizeof mask; i++)
        out[i] = in[i] ^ mask[i];
}

static struct checksum seal(const struct cipher *cipher, const uint8_t *salt,
                            const struct checksum *md5) {
    g_assert(cipher->kind == ENCRYPTION_MASTER && md5->kind != CHECKSUM_SEALED_MD5);
    struct checksum sealed = {.kind = CHECKSUM_SEALED_MD5};
    memcpy(sealed.bytes, salt, CIPHER_SALT_BYTES);
    derive_tag(cipher, sealed.bytes, md5, sealed.bytes + TAG_AT);
    apply_mask(cipher, &sealed, md5->bytes, sealed.bytes + MASKED_AT);
    return sealed;
}

struct checksum etag_seal(const struct cipher *cipher, const struct checksum *md5) {
    return seal(cipher, (const uint8_t *)cipher_salt(cipher).ptr, md5);
}

struct checksum etag_seal_with_salt(const struct master_key *key,
                                    const uint8_t salt[CIPHER_SALT_BYTES],
                                    const struct checksum *md5) {
    AUTO_CIPHER cipher = {0};
    cipher_of_master_key(key, &cipher);
    return seal(&cipher, salt, md5);
}

struct checksum etag_unseal_with(const struct cipher *cipher, const struct checksum *sealed) {
    struct checksum md5 = {.kind = CHECKSUM_MD5};
    apply_mask(cipher, sealed, sealed->bytes + MASKED_AT, md5.bytes);
    return md5;
}

/* Opens the MD5 in place if the key fits. */
static bool try_master_key(const struct master_key *key, void *context) {
    struct checksum *md5 = context;
    AUTO_CIPHER cipher = {0};
    cipher_of_master_key(key, &cipher);
    struct checksum opened = etag_unseal_with(&cipher, md5);
    uint8_t tag[TAG_BYTES];
    derive_tag(&cipher, md5->bytes, &opened, tag);
    if (CRYPTO_memcmp(tag, md5->bytes + TAG_AT, sizeof tag) != 0)
        return false;
    *md5 = opened;
    return true;
}

bool etag_unseal(struct vault *vault, struct checksum *md5, struct error *err) {
    if (md5->kind != CHECKSUM_SEALED_MD5)
        return true;
    if (!vault)
        return error_explain(err, ERR_INTERNAL,
                             "The ETag is encrypted, and this node has no TALUS_MASTER_KEY.");
    return vault_search(vault, md5->bytes[0], try_master_key, md5) ||
           error_explain(err, ERR_INTERNAL,
                         "This node's TALUS_MASTER_KEY is not the one that encrypted the ETag.");
}

typedef struct fingerprint masking_fn(const struct cipher *cipher, struct fingerprint fingerprint);

static void convert_digests(const struct cipher *cipher, masking_fn *convert,
                            struct part_record *part) {
    struct fingerprint fallback = {part->fingerprint.md5, .checksum = part->fallback};
    part->fallback = convert(cipher, fallback).checksum;
    part->fingerprint = convert(cipher, part->fingerprint);
}

void part_digests_mask(const struct cipher *cipher, struct part_record *part) {
    convert_digests(cipher, cipher_mask, part);
}

void part_digests_unmask(const struct cipher *cipher, struct part_record *part) {
    if (cipher->kind == ENCRYPTION_MASTER && part->fingerprint.md5.kind != CHECKSUM_SEALED_MD5)
        return;
    AUTO_CIPHER masking = *cipher;
    cipher_enable_masking(&masking);
    convert_digests(&masking, cipher_unmask, part);
}
