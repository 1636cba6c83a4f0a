/* The bytes of encrypted data, and what a reader makes of wrong ones.
 * The answers were computed apart from Talus, from RFC 5869 and RFC 5297. Stored data depends on
 * them, so they never change. */
#include <openssl/evp.h>

#include "keys/records/folder_record.h"
#include "src/chunk/chunker.h"
#include "src/object/crypto/cipher_payload.h"
#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/master_key.h"
#include "src/object/crypto/vault.h"
#include "tests/unit/support/client.h"

#define KEY_HEX "000102030405060708090a0b0c0d0e0f 101112131415161718191a1b1c1d1e1f"
#define SALT_HEX "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf "

static struct vault *vault_of(struct cluster *cluster, struct slice key) {
    struct vault *vault = vault_new(cluster, key, NO_SLICE);
    arena_on_release(&scratch, (GDestroyNotify)vault_free, vault);
    return vault;
}

static struct keyring keyring_of(enum encryption_kind kind, struct slice key) {
    struct keyring keys = {.vault = vault_of(NULL, key),
                           .has_customer = kind == ENCRYPTION_CUSTOMER};
    memcpy(keys.customer, key.ptr, sizeof keys.customer);
    return keys;
}

static struct cipher new_cipher(enum encryption_kind kind, uint32_t variety) {
    struct keyring keys = keyring_of(kind, noise(variety, CIPHER_KEY_BYTES));
    struct cipher cipher;
    assert_ok(cipher_create(&keys, kind, &cipher, &problem));
    return cipher;
}

static struct sealed seal(const struct cipher *cipher, enum payload_home home, struct slice plain) {
    return cipher_seal(cipher, home, plain, arena_alloc(&scratch, plain.len + SEAL_BYTES));
}

static bool try_open(const struct cipher *cipher, enum payload_home home, struct sealed sealed,
                     size_t size, struct slice *out) {
    AUTO(opener_release) struct opener opener = {0};
    if (!cipher_open(cipher, home, sealed, size, &opener, out, &problem))
        return false;
    *out = arena_copy(&scratch, *out);
    return true;
}

static struct slice repeated(size_t len) {
    return slice_at(memset(arena_alloc(&scratch, len), 'a', len), len);
}

TEST(the_library_gives_the_answer_of_rfc_5297) {
    struct slice key =
        from_hex("fffefdfcfbfaf9f8f7f6f5f4f3f2f1f0 f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff");
    struct slice associated = from_hex("101112131415161718191a1b1c1d1e1f 2021222324252627");
    struct slice plain = from_hex("112233445566778899aabbccddee");
    uint8_t out[16 + 14];
    int len;
    EVP_CIPHER *siv = EVP_CIPHER_fetch(NULL, "AES-128-SIV", NULL);
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    ck_assert(EVP_EncryptInit_ex2(context, siv, (const uint8_t *)key.ptr, NULL, NULL) &&
              EVP_EncryptUpdate(context, NULL, &len, (const uint8_t *)associated.ptr, 24) &&
              EVP_EncryptUpdate(context, out + 16, &len, (const uint8_t *)plain.ptr, 14) &&
              EVP_EncryptFinal_ex(context, out, &len) &&
              EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, 16, out));
    EVP_CIPHER_CTX_free(context);
    EVP_CIPHER_free(siv);
    assert_same_bytes(slice_at(out, sizeof out),
                      from_hex("85632d07c6e8f37f950acd320a2ecc93 40c02b9690c4dc04daef7f6afe5c"));
}

/* All are of "abc". */
static const struct answer {
    enum encryption_kind kind;
    const char *key_check;
    const char *chunk;
    const char *inline_row;
    const char *md5;
    const char *crc32c;
} answers[] = {
    {ENCRYPTION_MASTER, SALT_HEX "fa3c0b0b2260c49f056931c16a8460bd",
     "a9d66e2f7319668c85a17263ae979dfc b4a8a3", "01 01 13 840a5a0919d63c73d2caaaa6f6dccd1c 213b17",
     "900150983cd24fb0d6963f7d28e17f72", "364b3fb7"},
    {ENCRYPTION_CUSTOMER, SALT_HEX "d336d76e35a498f2969f48a20e6b7ddf",
     "d64ca6726174cea2ef7c2d2cac6ed6fd 7eac01", "01 01 13 cd9d9bf5f748cd8ee8faf34597d625eb f0af2f",
     "d8ee3266e00846f174d430b8dda599c7", "3f529b99"},
};

static struct cipher cipher_of(const struct answer *answer) {
    struct keyring keys = keyring_of(answer->kind, from_hex(KEY_HEX));
    struct encryption stored = {answer->kind, from_hex(answer->key_check)};
    struct cipher cipher;
    assert_ok(cipher_unlock(&keys, &stored, &cipher, &problem));
    return cipher;
}

TEST_EACH(encrypted_data_has_its_known_bytes, answers) {
    const struct answer *answer = &answers[_i];
    struct cipher cipher = cipher_of(answer);
    assert_same_bytes(seal(&cipher, HOME_CHUNK, SLICE("abc")).bytes, from_hex(answer->chunk));
    assert_same_bytes(sealed_inline_encode(&scratch, seal(&cipher, HOME_INLINE, SLICE("abc"))),
                      from_hex(answer->inline_row));
    struct fingerprint stored =
        cipher_mask(&cipher, cipher_hide_md5(&cipher, fingerprint_of(SLICE("abc"))));
    assert_same_bytes(checksum_slice(&stored.md5), from_hex(answer->md5));
    assert_same_bytes(checksum_slice(&stored.checksum), from_hex(answer->crc32c));
}

TEST(a_sealed_md5_has_its_known_bytes) {
    struct cipher cipher = cipher_of(&answers[0]);
    cipher_enable_masking(&cipher);
    assert_same_bytes(cipher_encryption(&cipher).key_check,
                      arena_join(&scratch, from_hex(answers[0].key_check), from_hex("01")));
    struct fingerprint stored = cipher_mask(&cipher, fingerprint_of(SLICE("abc")));
    ck_assert_uint_eq(stored.md5.kind, 64);
    assert_same_bytes(checksum_slice(&stored.md5),
                      from_hex(SALT_HEX "231f820cd13e0c2e c08208578bfa043b5f896a702eaa2e7a"));
    assert_same_bytes(checksum_slice(&stored.checksum), from_hex("cc598fa2"));
    struct listed listed = listed_of(&(struct manifest){.size = 3, .fingerprint = stored});
    g_autoptr(GString) bytes = g_string_new(NULL);
    listed_put(bytes, &listed);
    struct slice front = arena_join(&scratch, from_hex("02 03"), checksum_slice(&stored.md5));
    assert_same_bytes(slice_of_string(bytes), arena_join(&scratch, front, from_hex("00")));
    assert_fails(etag_unseal(vault_of(NULL, noise(2, CIPHER_KEY_BYTES)), &stored.md5, &problem),
                 ERR_INTERNAL);
    assert_ok(etag_unseal(vault_of(NULL, from_hex(KEY_HEX)), &stored.md5, &problem));
    assert_same_bytes(checksum_slice(&stored.md5), from_hex(answers[0].md5));
}

/* Only opened, since another zstd may compress to other bytes. */
TEST(a_compressed_chunk_has_its_known_bytes) {
    struct cipher cipher = cipher_of(&answers[1]);
    struct sealed sealed = {2, from_hex("003dbed5748f405c0207c5b91a6a425e ae2efe381f30e669f4a6")};
    struct slice opened;
    assert_ok(try_open(&cipher, HOME_CHUNK, sealed, 200, &opened));
    assert_same_bytes(opened, repeated(200));
}

static const size_t sizes[] = {1, 15, 16, 17, 200, CHUNK_MAX};

TEST_EACH(a_payload_opens_to_its_bytes_and_to_no_others, sizes) {
    size_t size = sizes[_i];
    struct cipher cipher = new_cipher(ENCRYPTION_CUSTOMER, 1);
    struct cipher other = new_cipher(ENCRYPTION_CUSTOMER, 2);
    const struct slice payloads[] = {noise(3, size), repeated(size)};
    for (size_t i = 0; i < G_N_ELEMENTS(payloads); i++) {
        struct sealed sealed = seal(&cipher, HOME_CHUNK, payloads[i]);
        struct slice opened;
        assert_ok(try_open(&cipher, HOME_CHUNK, sealed, size, &opened));
        assert_same_bytes(opened, payloads[i]);
        assert_fails(try_open(&other, HOME_CHUNK, sealed, size, &opened), ERR_CORRUPT);
        assert_fails(try_open(&cipher, HOME_INLINE, sealed, size, &opened), ERR_CORRUPT);
        assert_fails(try_open(&cipher, HOME_CHUNK, sealed, size + 1, &opened), ERR_CORRUPT);

        const struct sealed wrong[] = {
            {ENCODING_PLAIN, payloads[i]},
            {sealed.encoding == ENCODING_SIV ? ENCODING_ZSTD_SIV : ENCODING_SIV, sealed.bytes},
            {sealed.encoding, slice_head(sealed.bytes, sealed.bytes.len - 1)},
            {sealed.encoding, slice_head(sealed.bytes, SEAL_BYTES)},
            {sealed.encoding, SLICE("")},
        };
        for (size_t k = 0; k < G_N_ELEMENTS(wrong); k++)
            assert_fails(try_open(&cipher, HOME_CHUNK, wrong[k], size, &opened), ERR_CORRUPT);
        for (size_t at = 0; at < sealed.bytes.len; at += 1 + at / 2) {
            struct sealed flipped = {sealed.encoding, arena_copy(&scratch, sealed.bytes)};
            ((char *)flipped.bytes.ptr)[at] ^= 1;
            assert_fails(try_open(&cipher, HOME_CHUNK, flipped, size, &opened), ERR_CORRUPT);
        }
    }
}

TEST(two_objects_under_one_key_have_only_their_chunks_in_common) {
    struct cipher a = new_cipher(ENCRYPTION_CUSTOMER, 1);
    struct cipher b = new_cipher(ENCRYPTION_CUSTOMER, 1);
    struct slice plain = SLICE("abc");
    assert_same_bytes(seal(&a, HOME_CHUNK, plain).bytes, seal(&b, HOME_CHUNK, plain).bytes);
    ck_assert(!slice_equal(seal(&a, HOME_INLINE, plain).bytes, seal(&b, HOME_INLINE, plain).bytes));
    ck_assert(!slice_equal(cipher_encryption(&a).key_check, cipher_encryption(&b).key_check));
    struct fingerprint of_a = cipher_hide_md5(&a, fingerprint_of(plain));
    struct fingerprint of_b = cipher_hide_md5(&b, fingerprint_of(plain));
    ck_assert(!checksum_equal(&of_a.md5, &of_b.md5));
    struct cipher of_other_kind = new_cipher(ENCRYPTION_MASTER, 1);
    ck_assert(cipher_shares_chunks(&a, &b) && !cipher_shares_chunks(&a, &of_other_kind));
}

static void use_master_key(void) {
    client_keys = keyring_of(ENCRYPTION_MASTER, noise(1, CIPHER_KEY_BYTES));
    client_cipher = new_cipher(ENCRYPTION_MASTER, 1);
}

/* Of the first row of an object's body. */
static struct slice body_key(const char *key, size_t size) {
    AUTO_DOWNLOAD download = {0};
    assert_ok(open_download(key, &download));
    struct slice scope =
        plain_body_scope(&scratch, download.head.scope, download.head.manifest.upload);
    if (size <= INLINE_BYTES_MAX)
        return key_of(&scratch, FAMILY_INLINE, scope);
    return key_of(&scratch, FAMILY_CHUNKREF, scope_offset(&scratch, scope, 0));
}

NODE_TEST_TIMES(a_body_that_is_not_encoded_as_its_object_is_an_error, 2) {
    size_t size = _i ? ONE_CHUNK : 100;
    put("plain", noise(2, size));
    use_master_key();
    put("sealed", noise(2, size));
    assert_object("sealed", noise(2, size));
    struct slice plain_row = read_row(body_key("plain", size)).value;
    force_row(body_key("plain", size), read_row(body_key("sealed", size)).value);
    force_row(body_key("sealed", size), plain_row);
    struct slice found;
    assert_fails(try_get("sealed", &found), ERR_CORRUPT);
    assert_fails(try_get("plain", &found), ERR_CORRUPT);
    assert_fails(try_copy("sealed", "copy"), ERR_CORRUPT);
}

NODE_TEST_TIMES(a_body_under_another_key_is_an_error, 2) {
    size_t size = _i ? ONE_CHUNK : 100;
    client_keys = keyring_of(ENCRYPTION_MASTER, noise(9, CIPHER_KEY_BYTES));
    client_cipher = new_cipher(ENCRYPTION_MASTER, 9);
    put("other", noise(2, size));
    struct slice other_row = read_row(body_key("other", size)).value;
    use_master_key();
    put("sealed", noise(2, size));
    force_row(body_key("sealed", size), other_row);
    struct slice found;
    assert_fails(try_get("sealed", &found), ERR_CORRUPT);
}

NODE_TEST(the_first_master_key_that_is_used_stays_the_only_one) {
    struct keyring first = keyring_of(ENCRYPTION_MASTER, from_hex(KEY_HEX));
    struct keyring second = keyring_of(ENCRYPTION_MASTER, noise(2, CIPHER_KEY_BYTES));
    struct cipher cipher;
    assert_ok(
        cipher_create_checked(&node.objects, NULL, &first, ENCRYPTION_MASTER, &cipher, &problem));
    node_restart();
    assert_fails(
        cipher_create_checked(&node.objects, NULL, &second, ENCRYPTION_MASTER, &cipher, &problem),
        ERR_INTERNAL);
    struct slice key = SLICE("!cluster|master-key");
    ck_assert_uint_eq(read_row(key).value.len, 2 + CIPHER_CHECK_BYTES);
    force_row(key, arena_join(&scratch, from_hex("01 20"), from_hex(answers[0].key_check)));
    first = keyring_of(ENCRYPTION_MASTER, from_hex(KEY_HEX));
    assert_ok(
        cipher_create_checked(&node.objects, NULL, &first, ENCRYPTION_MASTER, &cipher, &problem));
}
