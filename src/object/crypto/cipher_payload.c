#include "src/object/crypto/cipher_payload.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include "src/base/log.h"
#include "src/chunk/chunker.h"
#include "src/chunk/compress.h"
#include "src/pack/record.h"

enum {
    SIV_KEY_BYTES = 64,
};
G_STATIC_ASSERT(CHUNK_MAX + SEAL_BYTES <= RECORD_PAYLOAD_MAX);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER, EVP_CIPHER_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

static void require_openssl(bool succeeded) {
    if (!succeeded)
        log_fatal("OpenSSL cannot run AES-256-SIV");
}

/* An SIV context handles only one message, in one update. Freeing the context wipes its keys. */
static EVP_CIPHER_CTX *siv_new_context(const struct cipher *cipher, enum payload_home home,
                                       bool encrypts) {
    uint8_t key[SIV_KEY_BYTES];
    if (home == HOME_INLINE)
        cipher_derive(cipher, "inline", cipher_salt(cipher), key, sizeof key);
    else
        cipher_derive(cipher, "chunk", NO_SLICE, key, sizeof key);
    g_autoptr(EVP_CIPHER) siv = EVP_CIPHER_fetch(NULL, "AES-256-SIV", NULL);
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    require_openssl(siv && context &&
                    EVP_CipherInit_ex2(context, siv, key, NULL, encrypts, NULL) == 1);
    OPENSSL_cleanse(key, sizeof key);
    return context;
}

static bool siv_crypt(EVP_CIPHER_CTX *context, enum chunk_encoding encoding, size_t size,
                      struct slice input, char *out) {
    uint8_t associated[1 + 4] = {encoding};
    codec_store(associated + 1, size, 4);
    int len;
    return EVP_CipherUpdate(context, NULL, &len, associated, sizeof associated) == 1 &&
           EVP_CipherUpdate(context, (uint8_t *)out, &len, (const uint8_t *)input.ptr,
                            (int)input.len) == 1 &&
           EVP_CipherFinal_ex(context, (uint8_t *)out + input.len, &len) == 1;
}

struct sealed cipher_seal(const struct cipher *cipher, enum payload_home home, struct slice plain,
                          char *room) {
    g_assert(plain.len > 0 && plain.len <= CHUNK_MAX);
    char *body = room + SEAL_BYTES;
    struct slice compressed = compress_if_smaller(plain, body);
    struct slice input = compressed.ptr ? compressed : plain;
    enum chunk_encoding encoding = compressed.ptr ? ENCODING_ZSTD_SIV : ENCODING_SIV;
    g_autoptr(EVP_CIPHER_CTX) context = siv_new_context(cipher, home, true);
    require_openssl(siv_crypt(context, encoding, plain.len, input, body) &&
                    EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, SEAL_BYTES, room) == 1);
    return (struct sealed){encoding, slice_at(room, SEAL_BYTES + input.len)};
}

void opener_release(struct opener *opener) {
    g_clear_pointer(&opener->room, g_free);
    opener->capacity = 0;
}

static void make_room(struct opener *opener, size_t needed) {
    if (needed <= opener->capacity)
        return;
    g_free(opener->room);
    opener->room = g_malloc(needed);
    opener->capacity = needed;
}

bool cipher_open(const struct cipher *cipher, enum payload_home home, struct sealed sealed,
                 uint64_t size, struct opener *opener, struct slice *out, struct error *err) {
    if (sealed.encoding == ENCODING_PLAIN)
        return error_set(err, ERR_CORRUPT, "it is plain in an encrypted object");
    bool is_compressed = sealed.encoding == ENCODING_ZSTD_SIV;
    struct slice body = slice_skip(sealed.bytes, SEAL_BYTES);
    if (size > CHUNK_MAX || body.len == 0 || (is_compressed ? body.len >= size : body.len != size))
        return error_set(err, ERR_CORRUPT, "it has the wrong size");
    make_room(opener, is_compressed ? size + body.len : size);
    char *decrypted = is_compressed ? opener->room + size : opener->room;
    g_autoptr(EVP_CIPHER_CTX) context = siv_new_context(cipher, home, false);
    require_openssl(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, SEAL_BYTES,
                                        (void *)sealed.bytes.ptr) == 1);
    if (!siv_crypt(context, sealed.encoding, size, body, decrypted)) {
        /* OpenSSL queues errors per thread, and a later TLS call would mistake this one for its
         * own. */
        ERR_clear_error();
        return error_set(err, ERR_CORRUPT, "it fails authentication");
    }
    if (is_compressed && !decompress_exactly(slice_at(decrypted, body.len), opener->room, size))
        return error_set(err, ERR_CORRUPT, "it cannot be decompressed");
    *out = slice_at(opener->room, size);
    return true;
}
