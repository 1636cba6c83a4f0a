/* Digests and CRCs. */
#include "src/base/hash/checksum.h"
#include "src/base/hash/cpu_features.h"
#include "tests/unit/support/unit.h"

/* Of "123456789", the input by which catalogues of CRCs list them. */
static const struct {
    enum checksum_kind kind;
    const char *hex;
} answers[] = {
    {CHECKSUM_CRC32, "cbf43926"},
    {CHECKSUM_CRC32C, "e3069283"},
    {CHECKSUM_CRC64NVME, "ae8b14860a799888"},
    {CHECKSUM_MD5, "25f9e794323b453885f5181f1b624d0b"},
    {CHECKSUM_SHA1, "f7c3bc1d808e04732adf679965ccc34ca7ae3441"},
    {CHECKSUM_SHA256, "15e2b0d3c33891ebb0f1ef609ec419420c20e320ce94c65fbc8c3312448eb225"},
    {CHECKSUM_SHA512, "d9e6762dd1c8eaf6d61b3c6192fc408d4d6d5f1176d0c29169bc24e71c3f274a"
                      "d27fcd5811b313d681f7e55ec02d73d499c95455b6b5bb503acf574fba8ffe85"},
    {CHECKSUM_XXHASH64, "8cb841db40e6ae83"},
    {CHECKSUM_XXHASH3, "72dcb18b67a17dff"},
    {CHECKSUM_XXHASH128, "33119477ede5dcd5e9716427681d5860"},
};

static struct checksum hash_in_pieces(enum checksum_kind kind, struct slice rest, size_t piece) {
    struct hasher hasher;
    hasher_start(&hasher, kind);
    hasher_update(&hasher, NO_SLICE);
    for (; rest.len; rest = slice_skip(rest, piece))
        hasher_update(&hasher, slice_head(rest, piece));
    return hasher_finish(&hasher);
}

TEST_EACH(a_checksum_has_its_known_answer, answers) {
    for (size_t piece = 1; piece <= 9; piece++) {
        struct checksum got = hash_in_pieces(answers[_i].kind, SLICE("123456789"), piece);
        assert_same_bytes(checksum_slice(&got), from_hex(answers[_i].hex));
    }
}

TEST_EACH(a_checksum_does_not_depend_on_pieces_or_the_processor, answers) {
    enum checksum_kind kind = answers[_i].kind;
    for (size_t len = 0; len < 3 * KIB; len += 1 + len / 300) {
        struct slice bytes = slice_skip(any_bytes(len + len % 16), len % 16);
        struct checksum whole = hash_in_pieces(kind, bytes, SIZE_MAX);
        struct checksum pieces = hash_in_pieces(kind, bytes, 1 + any_below(500));
        struct processor real = processor;
        processor = (struct processor){0};
        struct checksum portable = hash_in_pieces(kind, bytes, SIZE_MAX);
        processor = real;
        ck_assert(checksum_equal(&whole, &pieces) && checksum_equal(&whole, &portable));
    }
}

static const enum checksum_kind crcs[] = {CHECKSUM_CRC32, CHECKSUM_CRC32C, CHECKSUM_CRC64NVME};

TEST_EACH(the_crcs_of_parts_combine_to_that_of_the_whole, crcs) {
    for (int round = 0; round < 100; round++) {
        struct slice bytes = any_bytes(any_number() % (100 * KIB));
        struct checksum combined = {.kind = crcs[_i]};
        for (struct slice rest = bytes; rest.len;) {
            struct slice part = slice_head(rest, any_below(rest.len + 1));
            struct checksum next = hash_in_pieces(crcs[_i], part, SIZE_MAX);
            checksum_extend(&combined, &next, part.len);
            rest = slice_skip(rest, part.len);
        }
        struct checksum whole = hash_in_pieces(crcs[_i], bytes, 1 + any_below(100));
        ck_assert(checksum_equal(&combined, &whole));
    }
}
