/* Cutting by content. */
#include "src/base/hash/cpu_features.h"
#include "src/base/hash/crc.h"
#include "src/chunk/chunker.h"
#include "tests/unit/support/unit.h"

/* The length of each chunk, as size_t, when the stream arrives in pieces of up to `piece_max`. */
static GArray *cut_stream(struct slice rest, size_t piece_max) {
    GArray *lengths = g_array_new(FALSE, FALSE, sizeof(size_t));
    size_t arrived = 0;
    while (rest.len) {
        size_t len = chunker_cut(slice_head(rest, arrived), arrived >= rest.len);
        if (len == 0) {
            arrived += 1 + any_below(piece_max);
            continue;
        }
        g_array_append_val(lengths, len);
        rest = slice_skip(rest, len);
        arrived -= len;
    }
    return lengths;
}

static GArray *cut_whole(struct slice bytes) {
    return cut_stream(bytes, UINT32_MAX);
}

static void assert_lengths(const GArray *got, const void *wanted, size_t count) {
    ck_assert_uint_eq(got->len, count);
    ck_assert_mem_eq(got->data, wanted, count * sizeof(size_t));
}

/* With other cuts, new uploads would share nothing with stored ones. */
TEST(the_cuts_are_part_of_the_format) {
    static const size_t golden[] = {78150, 77959, 118499, 98682, 102513, 57222, 66590, 57909,
                                    33167, 66715, 74767,  72404, 74768,  37198, 32033};
    g_autoptr(GArray) lengths = cut_whole(noise(1, MIB));
    assert_lengths(lengths, golden, G_N_ELEMENTS(golden));
}

/* The rule as docs/formats.md states it. */
static size_t cut_byte_by_byte(struct slice bytes) {
    size_t len = CHUNK_MIN + 1;
    for (; len < MIN(bytes.len, CHUNK_MAX); len++) {
        uint32_t words[2];
        memcpy(words, bytes.ptr + len - sizeof words, sizeof words);
        uint32_t limit = len <= CHUNK_NORMAL ? 1 << 24 : 1 << 26;
        if ((words[0] * 0x9e3779b1 + words[1] * 0x85ebca6b) >> 24 == 0xff &&
            crc_32c(0, slice_at(bytes.ptr + len - 64, 64)) < limit)
            break;
    }
    return MIN(len, bytes.len);
}

TEST_WITH(vectors_and_portable_code_both_cut_by_the_rule, .runs = 2) {
    processor.has_avx2 &= _i == 0;
    for (struct slice rest = any_bytes(4 * MIB); rest.len;) {
        size_t len = cut_byte_by_byte(rest);
        ck_assert_uint_eq(chunker_cut(rest, true), len);
        /* Where it is the last byte, the cut is found outside a whole vector. */
        ck_assert(len == rest.len || chunker_cut(slice_head(rest, len), false) == len);
        rest = slice_skip(rest, len);
    }
}

static const char *const alphabets[] = {"ACGT", "0123456789,\n"};

TEST_EACH(text_of_few_letters_is_cut_by_its_content_too, alphabets) {
    size_t len = 4 * MIB;
    char *text = (char *)noise(1, len).ptr;
    size_t letters = strlen(alphabets[_i]);
    for (size_t i = 0; i < len; i++)
        text[i] = alphabets[_i][(uint8_t)text[i] % letters];
    g_autoptr(GArray) lengths = cut_whole(slice_at(text, len));
    ck_assert_uint_gt(len, 56 * KIB * lengths->len);
    ck_assert_uint_lt(len, 84 * KIB * lengths->len);
}

TEST(chunks_keep_their_bounds_and_average_near_the_normal_size) {
    struct slice bytes = any_bytes(16 * MIB);
    g_autoptr(GArray) lengths = cut_whole(bytes);
    for (size_t i = 0; i < lengths->len; i++) {
        ck_assert_uint_le(g_array_index(lengths, size_t, i), CHUNK_MAX);
        ck_assert(g_array_index(lengths, size_t, i) > CHUNK_MIN || i + 1 == lengths->len);
    }
    ck_assert_uint_gt(bytes.len, 56 * KIB * lengths->len);
    ck_assert_uint_lt(bytes.len, 80 * KIB * lengths->len);
}

TEST(bytes_without_a_cut_end_at_the_maximum_or_with_the_stream) {
    struct slice zeros = slice_at(arena_zeroed(&scratch, MIB), MIB);
    ck_assert_uint_eq(chunker_cut(zeros, false), CHUNK_MAX);
    ck_assert_uint_eq(chunker_cut(slice_head(zeros, CHUNK_MAX - 1), false), 0);
    ck_assert_uint_eq(chunker_cut(slice_head(zeros, CHUNK_MAX - 1), true), CHUNK_MAX - 1);
    ck_assert_uint_eq(chunker_cut(NO_SLICE, true), 0);
}

TEST(cuts_do_not_depend_on_how_the_stream_is_split) {
    struct slice bytes = any_bytes(2 * MIB);
    g_autoptr(GArray) whole = cut_whole(bytes);
    for (size_t piece_max = 4 * KIB; piece_max <= MIB; piece_max *= 4) {
        g_autoptr(GArray) pieces = cut_stream(bytes, piece_max);
        assert_lengths(pieces, whole->data, whole->len);
    }
}

static size_t count_new_chunks(GHashTable *known, struct slice rest) {
    size_t count = 0;
    while (rest.len) {
        size_t len = chunker_cut(rest, true);
        count += g_hash_table_add(known, g_bytes_new_static(rest.ptr, len));
        rest = slice_skip(rest, len);
    }
    return count;
}

/* On average: a single one may take several chunks to fall back into step. */
TEST(an_insertion_changes_few_chunks) {
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    struct slice bytes = any_bytes(2 * MIB);
    ck_assert_uint_gt(count_new_chunks(known, bytes), 20);
    size_t insertions = 20;
    size_t changed = 0;
    for (size_t i = 0; i < insertions; i++) {
        size_t at = any_below(bytes.len);
        struct slice head = arena_join(&scratch, slice_head(bytes, at), any_name());
        changed += count_new_chunks(known, arena_join(&scratch, head, slice_skip(bytes, at)));
    }
    ck_assert_uint_ge(changed, insertions);
    ck_assert_uint_le(changed, 2 * insertions);
}
