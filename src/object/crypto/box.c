#include "src/object/crypto/box.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include "src/base/log.h"
#include "src/base/random.h"

enum {
    NONCE_BYTES = 12,
    TAG_BYTES = 16,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

static void require_openssl(bool succeeded) {
    if (!succeeded)
        log_fatal("OpenSSL cannot run AES-256-GCM");
}

/* Every request that a user signs opens a box, and looking the algorithm up would cost more than
 * running it. */
static const EVP_CIPHER *find_algorithm(void) {
    static EVP_CIPHER *gcm;
    if (g_once_init_enter(&gcm)) {
        EVP_CIPHER *found = EVP_CIPHER_fetch(NULL, "AES-256-GCM", NULL);
        require_openssl(found);
        g_once_init_leave(&gcm, found);
    }
    return gcm;
}

/* Freeing the context wipes its key. */
static EVP_CIPHER_CTX *run_cipher(const struct box_key *key, const void *nonce, bool encrypts,
                                  struct slice input, uint8_t *out) {
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int len;
    require_openssl(
        context &&
        EVP_CipherInit_ex2(context, find_algorithm(), key->bytes, nonce, encrypts, NULL) == 1 &&
        EVP_CipherUpdate(context, out, &len, (const uint8_t *)input.ptr, (int)input.len) == 1);
    return context;
}

struct slice box_seal(const struct box_key *key, struct slice plain, struct arena *arena) {
    size_t size = NONCE_BYTES + plain.len + TAG_BYTES;
    uint8_t *box = arena_alloc(arena, size);
    uint8_t *tag = box + size - TAG_BYTES;
    random_fill(box, NONCE_BYTES);
    g_autoptr(EVP_CIPHER_CTX) context = run_cipher(key, box, true, plain, box + NONCE_BYTES);
    int len;
    require_openssl(EVP_CipherFinal_ex(context, tag, &len) == 1 &&
                    EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, tag) == 1);
    return slice_at(box, size);
}

bool box_open(const struct box_key *key, struct slice box, struct arena *arena, struct slice *out) {
    if (box.len < NONCE_BYTES + TAG_BYTES)
        return false;
    struct slice body = slice_at(box.ptr + NONCE_BYTES, box.len - NONCE_BYTES - TAG_BYTES);
    uint8_t *plain = arena_alloc(arena, body.len + 1);
    g_autoptr(EVP_CIPHER_CTX) context = run_cipher(key, box.ptr, false, body, plain);
    require_openssl(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES,
                                        (void *)(body.ptr + body.len)) == 1);
    int len;
    if (EVP_CipherFinal_ex(context, plain + body.len, &len) != 1) {
        /* OpenSSL queues errors per thread, and a later TLS call would mistake this one for its
         * own. */
        ERR_clear_error();
        return false;
    }
    plain[body.len] = '\0';
    *out = slice_at(plain, body.len);
    return true;
}
