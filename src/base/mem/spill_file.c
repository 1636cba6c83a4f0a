#include "src/base/mem/spill_file.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/random.h"

enum {
    KEY_BYTES = 32,
    TAG_BYTES = 16,
    PIECE_BYTES = 64 * KIB,
};

struct spill {
    int fd;
    uint8_t key[KEY_BYTES];
    EVP_CIPHER_CTX *cipher;
    uint64_t written_bytes;
    uint64_t read_bytes;
};

/* Each key encrypts only one message, so all files can use the same nonce. */
static const uint8_t nonce[12];

static void require_cipher(bool has_worked) {
    if (!has_worked)
        log_fatal("AES-GCM has failed");
}

static int open_nameless(const char *folder) {
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || errno != EOPNOTSUPP)
        return fd;
    g_autofree char *path = g_build_filename(folder, "spill-XXXXXX", NULL);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool spill_file_open(const char *folder, struct spill **out, struct error *err) {
    int fd = open_nameless(folder);
    if (fd < 0)
        return error_errno(err, "create a temporary file in %s", folder);
    struct spill *spill = g_new(struct spill, 1);
    *spill = (struct spill){.fd = fd, .cipher = EVP_CIPHER_CTX_new()};
    random_fill(spill->key, sizeof spill->key);
    require_cipher(spill->cipher &&
                   EVP_EncryptInit_ex(spill->cipher, EVP_aes_256_gcm(), NULL, spill->key, nonce));
    *out = spill;
    return true;
}

void spill_file_close(struct spill *spill) {
    if (!spill)
        return;
    close(spill->fd);
    EVP_CIPHER_CTX_free(spill->cipher);
    OPENSSL_cleanse(spill->key, sizeof spill->key);
    g_free(spill);
}

static void transform(struct spill *spill, struct slice bytes, char *out) {
    int len;
    require_cipher(EVP_CipherUpdate(spill->cipher, (uint8_t *)out, &len, (const uint8_t *)bytes.ptr,
                                    (int)bytes.len));
}

bool spill_file_write(struct spill *spill, struct slice bytes, struct error *err) {
    g_autofree char *sealed = g_malloc(MIN(bytes.len, PIECE_BYTES));
    for (struct slice piece; bytes.len; bytes = slice_skip(bytes, piece.len)) {
        piece = slice_head(bytes, PIECE_BYTES);
        transform(spill, piece, sealed);
        if (!file_write_at(spill->fd, slice_at(sealed, piece.len), spill->written_bytes, err))
            return false;
        spill->written_bytes += piece.len;
    }
    return true;
}

static bool finish_message(struct spill *spill) {
    uint8_t nothing[EVP_MAX_BLOCK_LENGTH];
    int len;
    return EVP_CipherFinal_ex(spill->cipher, nothing, &len) > 0;
}

static void start_reading(struct spill *spill) {
    uint8_t tag[TAG_BYTES];
    require_cipher(finish_message(spill) &&
                   EVP_CIPHER_CTX_ctrl(spill->cipher, EVP_CTRL_AEAD_GET_TAG, sizeof tag, tag) > 0 &&
                   EVP_DecryptInit_ex(spill->cipher, NULL, NULL, spill->key, nonce) &&
                   EVP_CIPHER_CTX_ctrl(spill->cipher, EVP_CTRL_AEAD_SET_TAG, sizeof tag, tag) > 0);
}

bool spill_file_read(struct spill *spill, char *out, size_t len, struct error *err) {
    if (len == 0)
        return true;
    if (spill->read_bytes == 0)
        start_reading(spill);
    size_t got;
    if (!file_read_at(spill->fd, out, len, spill->read_bytes, &got, err))
        return false;
    transform(spill, slice_at(out, got), out);
    spill->read_bytes += got;
    if (got < len || (spill->read_bytes == spill->written_bytes && !finish_message(spill)))
        return error_set(err, ERR_INTERNAL, "the disk has changed a temporary file");
    return true;
}
