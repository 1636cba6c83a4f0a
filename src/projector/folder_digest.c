/* The sum is as long as an MD5, so it is sealed like one. The salt comes from the row's key, and
 * only the rest of the sealed form is stored. */
#include "src/projector/folder_digest.h"

#include "src/object/crypto/etag_seal.h"
#include "src/object/crypto/vault.h"

G_STATIC_ASSERT(FOLDER_DIGEST_WORDS * sizeof(uint64_t) == MD5_DIGEST_LENGTH);
G_STATIC_ASSERT(FOLDER_SEALED_WORDS * sizeof(uint64_t) == SEALED_MD5_BYTES - CIPHER_SALT_BYTES);

static void write_words(const uint64_t *words, size_t count, uint8_t *out) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word = GUINT64_TO_BE(words[i]);
        memcpy(out + i * sizeof word, &word, sizeof word);
    }
}

static void read_words(const uint8_t *bytes, size_t count, uint64_t *out) {
    struct cursor cursor = {.rest = slice_at(bytes, count * sizeof *out)};
    for (size_t i = 0; i < count; i++)
        out[i] = cursor_fixed(&cursor, sizeof *out);
}

static bool open_sum(const struct folder_seal *seal, const struct folder_summary *summary,
                     uint64_t out[FOLDER_DIGEST_WORDS]) {
    memset(out, 0, FOLDER_DIGEST_WORDS * sizeof *out);
    if (!summary->sealed_objects)
        return true;
    struct sha256 salt = sha256_of(seal->row_key);
    struct checksum sum = {.kind = CHECKSUM_SEALED_MD5};
    memcpy(sum.bytes, salt.bytes, CIPHER_SALT_BYTES);
    write_words(summary->sealed_digest, FOLDER_SEALED_WORDS, sum.bytes + CIPHER_SALT_BYTES);
    struct error ignored;
    if (!etag_unseal(seal->vault, &sum, &ignored))
        return false;
    read_words(sum.bytes, FOLDER_DIGEST_WORDS, out);
    return true;
}

static void seal_sum(const struct folder_seal *seal, const uint64_t words[FOLDER_DIGEST_WORDS],
                     struct folder_summary *summary) {
    const struct master_key *key = vault_current(seal->vault);
    if (!key)
        return;
    struct sha256 salt = sha256_of(seal->row_key);
    struct checksum sum = {.kind = CHECKSUM_MD5};
    write_words(words, FOLDER_DIGEST_WORDS, sum.bytes);
    struct checksum sealed = etag_seal_with_salt(key, salt.bytes, &sum);
    read_words(sealed.bytes + CIPHER_SALT_BYTES, FOLDER_SEALED_WORDS, summary->sealed_digest);
}

void folder_digest_add(const struct folder_seal *seal, struct folder_summary *summary,
                       struct slice name, const struct listed *object, int sign) {
    if (!object->is_sealed) {
        folder_summary_add(summary, name, object, sign);
        return;
    }
    struct folder_summary sealed_part = {0};
    struct checksum md5 = listed_md5(object);
    struct error ignored;
    bool is_known =
        open_sum(seal, summary, sealed_part.digest) && etag_unseal(seal->vault, &md5, &ignored);
    struct listed shown = {.exists = true, .size = object->size, .md5_parts = object->md5_parts};
    memcpy(shown.md5, md5.bytes, MD5_DIGEST_LENGTH);
    folder_summary_add(&sealed_part, name, &shown, sign);

    summary->objects += sealed_part.objects;
    summary->bytes += sealed_part.bytes;
    summary->sealed_objects += sealed_part.objects;
    memset(summary->sealed_digest, 0, sizeof summary->sealed_digest);
    if (is_known && summary->sealed_objects)
        seal_sum(seal, sealed_part.digest, summary);
}

bool folder_digest_reveal(const struct folder_seal *seal, struct folder_summary *summary) {
    uint64_t sum[FOLDER_DIGEST_WORDS];
    if (!open_sum(seal, summary, sum))
        return false;
    for (size_t i = 0; i < FOLDER_DIGEST_WORDS; i++)
        summary->digest[i] += sum[i];
    return true;
}
