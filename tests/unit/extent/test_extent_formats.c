/* The bytes of what repack stores. A change that fails here makes existing data unreadable. */
#include <fcntl.h>

#include "keys/records/backlog_record.h"
#include "keys/txn/txn.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/extent/extent_file.h"
#include "src/extent/stack_decoder.h"
#include "tests/unit/support/node.h"

#define SHA "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define KEYS "010203040506 0708090a0b0c"
#define KEY_VALUES 0x010203040506, 0x0708090a0b0c

static const struct {
    struct chunk_home home;
    const char *hex;
} homes[] = {
    {{.is_examined = true}, "00"},
    {{true, .stack = 9}, "01 0000000000000009"},
    {{true, 0, 3, {KEY_VALUES}}, "02 03" KEYS},
    {{true, 9, 300, {KEY_VALUES}}, "03 0000000000000009 ac02" KEYS},
};

TEST_EACH(format_of_a_count_with_a_home, homes) {
    struct count_record record = {2, 300, homes[_i].home};
    assert_hex(count_record_encode(&scratch, &record),
               arena_printf(&scratch, "01 02 ac02 %s", homes[_i].hex));
}

TEST(format_of_a_placing) {
    struct sha256 sha = sha256_of(SLICE("abc"));
    AUTO_TXN txn = {0};
    txn_place(&txn, &sha, 300, &homes[1].home);
    assert_hex(txn_bytes(&txn), "0e 20" SHA "0a 01 01 0000000000000009 ac02");

    struct op op;
    struct cursor cursor = {.rest = txn_bytes(&txn)};
    ck_assert(txn_next_op(&cursor, &op) && cursor_done(&cursor));
    ck_assert(op.kind == OP_PLACE && op.number == 300);
    for (size_t len = 1; len < txn_bytes(&txn).len; len++) {
        cursor = (struct cursor){.rest = slice_head(txn_bytes(&txn), len)};
        ck_assert(!txn_next_op(&cursor, &op) && cursor.failed);
    }
    cursor = (struct cursor){.rest = from_hex("0e 01 61 02 0100 00")};
    ck_assert_msg(!txn_next_op(&cursor, &op), "a short SHA-256 passed");
}

TEST(format_of_a_stacks_row) {
    struct stack_record record = {{9, 1, 2, 300}, 7, 3, 4, 5, 6, 8};
    assert_key(key_by_id(&scratch, FAMILY_STACK, 300), "!repack|stack|", "000000000000012c");
    assert_hex(stack_record_encode(&scratch, &record),
               "01 0000000000000009 01 02 ac02 07 03 04 05 06 08");
}

TEST(format_of_an_extents_row) {
    struct extent_record record = {3,
                                   300,
                                   150,
                                   {2, 3, {{7, 0xaabbccdd, false}, {8, 1, true}, {6, 2, false}}},
                                   from_hex("0000000000000009")};
    assert_key(key_by_id(&scratch, FAMILY_EXTENT, 300), "!repack|extent|", "000000000000012c");
    assert_hex(extent_record_encode(&scratch, &record),
               "01 03 ac02 9601 02 03 0000000000000007 aabbccdd 00 0000000000000008 00000001 01"
               "0000000000000006 00000002 00"
               "08 0000000000000009");
}

TEST(format_of_waste) {
    struct counters waste = {{[WASTE_DEAD_BYTES] = 300, [WASTE_INVERTED_TS] = ~(uint64_t)5}};
    assert_key(key_by_id(&scratch, FAMILY_WASTE, 300), "!repack|waste|", "000000000000012c");
    assert_hex(counters_encode(&scratch, &waste), "01 000000000000012c fffffffffffffffa");
    assert_same_bytes(STACKED_CHUNKS_KEY, SLICE("!repack|chunks"));
}

TEST(format_of_a_sketchs_row) {
    struct sha256 sha = sha256_of(SLICE("abc"));
    assert_key(sketch_key(&scratch, 3, 0x010203040506), "!repack|sketch|",
               "0000000000000003 010203040506");
    assert_hex(sketch_row_encode(&scratch, &sha), "01" SHA);
}

TEST(format_of_the_backlog) {
    struct slice bucket = scope_bucket(&scratch, SLICE("b"), 3);
    struct slice object = scope_object(&scratch, bucket, SLICE("k"));
    struct manifest manifest = {.modified_ms = 300, .upload = upload_id_make(1, 2)};
    struct slice key = backlog_key(&scratch, object, &manifest);
    assert_key(key, "!repack|backlog|",
               "62 0001 0000000000000003 000000000000012c 6b 0001"
               "0000000000000001 0000000000000002");
    assert_hex(backlog_encode(&scratch, &(struct backlog_record){300, 5}), "01 ac02 05");
    assert_same_bytes(BACKFILL_KEY, SLICE("!repack|backfill"));

    struct backlog_name name;
    assert_ok(backlog_key_parse(&scratch, key, &name, &problem));
    ck_assert(name.generation == 3 && name.modified_ms == 300);
    assert_same_bytes(name.bucket_scope, bucket);
    assert_same_bytes(name.upload_scope, scope_upload(&scratch, object, manifest.upload));
    for (size_t len = family_prefix(FAMILY_BACKLOG).len; len < key.len; len++)
        assert_fails(backlog_key_parse(&scratch, slice_head(key, len), &name, &problem),
                     ERR_CORRUPT);
    assert_fails(
        backlog_key_parse(&scratch, arena_join(&scratch, key, SLICE("x")), &name, &problem),
        ERR_CORRUPT);
}

/* The first two have too few rare windows, and make up their features from common ones. */
static const struct {
    size_t len;
    const char *sketch;
    uint64_t last_probe;
} sketches[] = {
    {200, "05 83f2d7438179 8525c3e25fdd 01bc d313 685f", 0},
    {4 * KIB, "08 a7ec8a71d2ee 2301beaf8b05 f021 8179 722f 7dab 9954 3595", 0xb83ce2d13595},
    {128 * KIB,
     "14 f72f73d279b5 d5b85feec4fb 6fc1 ebf7 0a16 6804 84f0 dd74 31cc 3093 18bc 9365 b594 d2ee"
     "af21 5d50 07c1 aa25 f8c7 2d2c",
     0xf24b3305dd74},
    {0, "00", 0},
};

TEST_EACH(format_of_features, sketches) {
    uint64_t probes[SKETCH_PROBES];
    struct sketch sketch = sketch_of(noise(1, sketches[_i].len), probes);
    g_autoptr(GString) stored = g_string_new(NULL);
    sketch_put(stored, &sketch);
    assert_hex(slice_of_string(stored), sketches[_i].sketch);
    ck_assert_mem_eq(probes, sketch.keys, sizeof sketch.keys);
    ck_assert_uint_eq(probes[SKETCH_PROBES - 1], sketches[_i].last_probe);

    struct cursor cursor = {.rest = slice_of_string(stored)};
    struct sketch taken = sketch_take(&cursor);
    ck_assert(cursor_done(&cursor) && taken.tag_count == sketch.tag_count);
    ck_assert_mem_eq(taken.keys, sketch.keys, sizeof sketch.keys);
    ck_assert_mem_eq(taken.tags, sketch.tags, sizeof sketch.tags);
}

/* A stack at offset 3 of extent 9. The newer chunk is a plain layer, and the older one's prefix. */
#define OLDER "The quick brown fox jumps over the lazy cat."
#define NEWER "The quick brown fox jumps over the lazy dog, twice."
#define OLDER_SHA "1acf892b2dd8d67445891fa76f9d37f2aebb0f6c2a8683440768daf77b15d2f3"
#define NEWER_SHA "2c70543bdfc9d190d3f1a623dac0360f35a79ccbe31621a81795cccd9a5a59f5"
#define OLDER_FRAME "28b52ffd00005d000028546361742e01006ca984"
#define CHUNKS OLDER_SHA "b101" NEWER_SHA "cf01 03" KEYS "0d0e"
#define TOP_LAYER "010100 00 00 33 b04366ad"
#define LOWER_LAYER "010000 010100 01 14 f421f810"
#define FIELDS "02 02" CHUNKS TOP_LAYER LOWER_LAYER
#define HEADER "54534b01 00000077" FIELDS "fbc09c52"

TEST(format_of_a_stack) {
    g_autoptr(chunk_stack_t) stack = stack_new();
    stack->chunk_count = 2;
    stack->chunks[0] =
        (struct stack_chunk){sha256_of(SLICE(OLDER)), SLICE(OLDER).len, .starts_batch = true};
    stack->chunks[1] = (struct stack_chunk){sha256_of(SLICE(NEWER)), SLICE(NEWER).len, true, true,
                                            .sketch = {{KEY_VALUES}, 3, {0x0506, 0x0b0c, 0x0d0e}}};
    stack->layer_count = 2;
    stack->layers[0] = (struct stack_layer){{{2}}, {{0}}, LAYER_PLAIN, .frame_len = 51};
    stack->layers[1] = (struct stack_layer){{{1}}, {{2}}, LAYER_ZSTD, .frame_len = 20};
    stack->layers[0].crc = stack_layer_crc(stack, &stack->layers[0], SLICE(NEWER));
    stack->layers[1].crc = stack_layer_crc(stack, &stack->layers[1], from_hex(OLDER_FRAME));
    g_autoptr(GString) extent = g_string_new("abc");
    stack_put_header(extent, 9, stack);
    assert_hex(slice_of_string(extent), "616263" HEADER);
}

TEST(a_stored_stack_still_decodes) {
    struct slice frames = arena_join(&scratch, SLICE(NEWER), from_hex(OLDER_FRAME));
    struct slice bytes = arena_join(&scratch, from_hex(HEADER), frames);
    g_autoptr(chunk_stack_t) stack = stack_parse(bytes, 9, 3);
    ck_assert_ptr_nonnull(stack);
    ck_assert_uint_eq(stack->len, bytes.len);
    AUTO_STACK_DECODER decoder = {stack, .bytes = bytes};
    struct slice chunk;
    assert_ok(stack_decoder_chunk(&decoder, 0, &chunk, &problem));
    assert_same_bytes(chunk, SLICE(OLDER));
    assert_ok(stack_decoder_chunk(&decoder, 1, &chunk, &problem));
    assert_same_bytes(chunk, SLICE(NEWER));

    g_autoptr(GString) extent = g_string_new("abc");
    stack_put_header(extent, 9, stack);
    assert_hex(slice_of_string(extent), "616263" HEADER);
}

TEST(a_header_counts_only_whole_and_in_its_own_place) {
    struct slice header = from_hex(HEADER);
    ck_assert_ptr_null(stack_parse(header, 8, 3));
    ck_assert_ptr_null(stack_parse(header, 9, 4));
    for (size_t len = 0; len < header.len; len++) {
        g_autofree char *exact = g_memdup2(header.ptr, len);
        ck_assert_ptr_null(stack_parse(slice_at(exact, len), 9, 3));
    }
}

/* Gives the fields a length and a CRC that are right. */
static bool parses(struct slice fields) {
    g_autoptr(GString) header = g_string_new("TSK\x01");
    codec_put_fixed(header, fields.len + 12, 4);
    slice_append(header, fields);
    uint32_t crc = crc_32c(0, from_hex("0000000000000009 0000000000000003"));
    codec_put_fixed(header, crc_32c(crc, slice_of_string(header)), 4);
    g_autoptr(chunk_stack_t) stack = stack_parse(slice_of_string(header), 9, 3);
    return stack != NULL;
}

TEST(a_header_with_truncated_or_surplus_fields_is_refused) {
    struct slice fields = from_hex(FIELDS);
    ck_assert(parses(fields));
    for (size_t len = 0; len < fields.len; len++)
        ck_assert(!parses(slice_head(fields, len)));
    ck_assert(!parses(from_hex(FIELDS "00")));
}

#define CRC "00000000"
#define LARGEST SHA "808020"
#define EIGHT_LARGEST LARGEST LARGEST LARGEST LARGEST LARGEST LARGEST LARGEST LARGEST

static const struct {
    const char *why;
    const char *fields;
    bool is_valid;
} headers[] = {
    {"no chunk", "00 00", false},
    {"an empty chunk", "02 01" SHA "00" SHA "04 020000 00 01 05" CRC, false},
    {"the largest chunk, encrypted", "01 01" SHA "80a020 010000 00 01 05" CRC, true},
    {"a larger chunk", "01 01" SHA "84a020 010000 00 01 05" CRC, false},
    {"the largest layer", "08 01" EIGHT_LARGEST "080000 00 01 05" CRC, true},
    {"a larger layer", "09 01" EIGHT_LARGEST SHA "04 090000 00 01 05" CRC, false},
    {"a larger prefix",
     "0a 03" EIGHT_LARGEST SHA "04" SHA "04 080000 00 01 05" CRC "010800 00 01 05" CRC
     "010900 090000 01 05" CRC,
     false},
    {"a frame above the largest layer", "01 01" LARGEST "010000 00 01 818040" CRC, false},
    {"a chunk in no layer", "02 01" CHUNKS TOP_LAYER, false},
    {"a chunk in two layers", "02 02" CHUNKS TOP_LAYER "020000 00 01 14" CRC, false},
    {"an empty layer", "02 02" CHUNKS "020000 00 01 14" CRC "00 00 01 14" CRC, false},
    {"a run beyond the chunks", "02 02" CHUNKS "010200 00 01 14" CRC LOWER_LAYER, false},
    {"a prefix from below", "02 02" CHUNKS LOWER_LAYER TOP_LAYER, false},
    {"a layer in its own prefix", "02 02" CHUNKS TOP_LAYER "010000 010000 01 14" CRC, false},
    {"an unknown kind", "02 02" CHUNKS TOP_LAYER "010000 010100 02 14" CRC, false},
    {"a plain layer of another size", "02 02" CHUNKS "010100 00 00 34" CRC LOWER_LAYER, false},
    {"a plain layer with a prefix", "02 02" CHUNKS TOP_LAYER "010000 010100 00 2c" CRC, false},
};

TEST_EACH(a_parsed_header_keeps_every_limit, headers) {
    ck_assert_msg(parses(from_hex(headers[_i].fields)) == headers[_i].is_valid, "%s",
                  headers[_i].why);
}

/* Each is to give one chunk of 128 KiB, from blocks that repeat one byte. */
static const struct {
    const char *why;
    const char *frame;
    bool decodes;
} frames[] = {
    {"the right size", "28b52ffd 0038 030010 78", true},
    {"a byte too few", "28b52ffd 0038 fbff0f 78", false},
    {"a byte too many", "28b52ffd 0038 020010 78 0b0000 78", false},
    {"a stated size of 2^62", "28b52ffd c038 0000000000000040 030010 78", false},
    {"no frame", "", false},
};

TEST_EACH(a_frame_must_give_the_size_that_the_header_states, frames) {
    struct slice frame = from_hex(frames[_i].frame);
    g_autoptr(chunk_stack_t) stack = stack_new();
    stack->chunk_count = 1;
    stack->chunks[0].size = 128 * KIB;
    stack->layer_count = 1;
    stack->layers[0] =
        (struct stack_layer){{{1}}, .kind = LAYER_ZSTD, .frame_len = (uint32_t)frame.len};
    stack->layers[0].crc = stack_layer_crc(stack, &stack->layers[0], frame);
    AUTO_STACK_DECODER decoder = {stack, .bytes = frame};
    struct slice chunk;
    ck_assert_msg(stack_decoder_chunk(&decoder, 0, &chunk, &problem) == frames[_i].decodes, "%s",
                  frames[_i].why);
}

static bool has_label(struct slice file, uint64_t id, struct extent_label *out) {
    const char *path = node_path(arena_printf(&scratch, "packs/%s", extent_file_name(id).text));
    ck_assert(g_file_set_contents_full(path, file.ptr, (gssize)file.len, 0, 0600, NULL));
    struct extent_file_info info;
    assert_ok(extent_file_inspect(node_path("packs"), id, &info, &problem));
    *out = info.label;
    return info.label.id != 0;
}

NODE_TEST(format_of_an_extents_file) {
    struct extent_label label = {0x91, 3, 300, 5, 3, 2, 1};
    assert_ok(extent_file_write(drive_set_built_in(node.storage.replicas.drives), &label,
                                SLICE("abc"), &problem));
    struct slice file;
    assert_ok(file_load(node_path("packs/0000000000000091.extent"), &scratch, &file, &problem));
    assert_hex(file, "54455801 0002 0001 0000000000000091 0000000000000003 000000000000012c"
                     "00000005 00000003 6c3b1765 616263 fc6aaa2a");

    struct extent_label found;
    ck_assert(has_label(file, 0x91, &found));
    ck_assert_mem_eq(&found, &label, sizeof label);
    ck_assert(!has_label(file, 0x90, &found));
    for (size_t at = 0; at < LABEL_BYTES; at++) {
        struct slice damaged = arena_copy(&scratch, file);
        ((char *)damaged.ptr)[at] ^= 1;
        ck_assert(!has_label(damaged, 0x91, &found) &&
                  !has_label(slice_head(file, at), 0x91, &found));
    }
}
