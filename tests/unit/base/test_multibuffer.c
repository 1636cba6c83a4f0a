/* Hashing in vectors gives the digests of OpenSSL, on any processor. */
#include "src/base/hash/cpu_features.h"
#include "src/base/hash/hash_stream.h"
#include "src/base/hash/multibuffer.h"
#include "tests/unit/support/unit.h"

enum {
    MESSAGES_MAX = 3 * LANES
};

/* What a processor lacks is never turned on, so some variants repeat others there. */
static const struct variant {
    enum checksum_kind kind;
    struct processor allowed;
} variants[] = {
    {CHECKSUM_MD5, {.has_avx512 = true}},
    {CHECKSUM_MD5, {.has_avx2 = true}},
    {CHECKSUM_MD5, {0}},
    {CHECKSUM_SHA256, {.has_avx512 = true, .has_sha = true}},
    {CHECKSUM_SHA256, {.has_avx512 = true}},
    {CHECKSUM_SHA256, {.has_sha = true}},
    {CHECKSUM_SHA256, {.has_avx2 = true}},
    {CHECKSUM_SHA256, {0}},
};

static void limit_processor(const struct variant *variant) {
    processor.has_avx512 &= variant->allowed.has_avx512;
    processor.has_avx2 &= variant->allowed.has_avx2;
    processor.has_sha &= variant->allowed.has_sha;
}

static void assert_digest(struct checksum got, enum checksum_kind kind, struct slice bytes) {
    struct hasher alone;
    hasher_start(&alone, kind);
    hasher_update(&alone, bytes);
    struct checksum wanted = hasher_finish(&alone);
    ck_assert(checksum_equal(&got, &wanted));
}

static void hash_in_three_pieces(enum checksum_kind kind, size_t count) {
    struct hasher hashers[MESSAGES_MAX];
    struct slice messages[MESSAGES_MAX];
    struct slice rests[MESSAGES_MAX];
    for (size_t i = 0; i < count; i++) {
        hasher_start(&hashers[i], kind);
        messages[i] = rests[i] = any_bytes(any_below(any_below(2) ? 200 : 5000));
    }
    for (int left = 2; left >= 0; left--) {
        struct hashing list[MESSAGES_MAX];
        for (size_t i = 0; i < count; i++) {
            size_t len = left ? any_below(rests[i].len + 1) : rests[i].len;
            list[i] = (struct hashing){&hashers[i], slice_head(rests[i], len)};
            rests[i] = slice_skip(rests[i], len);
        }
        multibuffer_update(list, count);
    }
    for (size_t i = 0; i < count; i++)
        assert_digest(hasher_finish(&hashers[i]), kind, messages[i]);
}

TEST_EACH(any_number_of_messages_in_any_pieces_have_their_digests, variants) {
    limit_processor(&variants[_i]);
    for (size_t count = 0; count <= MESSAGES_MAX; count++)
        hash_in_three_pieces(variants[_i].kind, count);
}

/* OpenSSL counts the bits in two words. */
TEST_EACH(a_length_carries_over_512_mib, variants) {
    limit_processor(&variants[_i]);
    struct hasher hashers[LANES + 1];
    struct hashing list[LANES];
    struct slice bytes = any_bytes(KIB);
    for (size_t i = 0; i <= LANES; i++) {
        hasher_start(&hashers[i], variants[_i].kind);
        *(variants[_i].kind == CHECKSUM_MD5 ? &hashers[i].md5.Nl : &hashers[i].sha256.Nl) = -512U;
    }
    for (size_t i = 0; i < LANES; i++)
        list[i] = (struct hashing){&hashers[i], bytes};
    multibuffer_update(list, LANES);
    hasher_update(&hashers[LANES], bytes);
    struct checksum got = hasher_finish(&hashers[0]);
    struct checksum wanted = hasher_finish(&hashers[LANES]);
    ck_assert(checksum_equal(&got, &wanted));
}

struct upload {
    struct slice bytes;
    size_t piece_bytes;
    enum checksum_kind kind;
    struct checksum digest;
    GThread *thread;
};

static void *hash_upload(void *data) {
    struct upload *upload = data;
    struct hash_stream stream;
    struct hasher hasher;
    hasher_start(&hasher, upload->kind);
    hash_stream_start(&stream, &hasher);
    for (size_t at = 0; at < upload->bytes.len; at += upload->piece_bytes)
        hash_stream_add(&stream, slice_head(slice_skip(upload->bytes, at), upload->piece_bytes));
    hash_stream_await(&stream);
    upload->digest = hasher_finish(&hasher);
    hash_stream_release(&stream);
    return NULL;
}

static const size_t upload_counts[] = {1, 2, LANES + 4};

TEST_EACH(uploads_side_by_side_each_get_their_own_digest, upload_counts) {
    struct upload uploads[LANES + 4];
    size_t count = upload_counts[_i];
    for (size_t i = 0; i < count; i++)
        uploads[i] = (struct upload){noise((uint32_t)i, 512 * KIB + i),
                                     .piece_bytes = HASH_SHARED_BYTES_MIN + any_below(50000),
                                     .kind = i % 3 ? CHECKSUM_MD5 : CHECKSUM_SHA256};
    for (size_t i = 0; i < count; i++)
        uploads[i].thread = g_thread_new("upload", hash_upload, &uploads[i]);
    for (size_t i = 0; i < count; i++) {
        g_thread_join(uploads[i].thread);
        assert_digest(uploads[i].digest, uploads[i].kind, uploads[i].bytes);
    }
}
