/* Every value codec, on random values: it round-trips, and it fails closed. */
#include "keys/records/backlog_record.h"
#include "keys/records/extent_record.h"
#include "keys/records/object_record.h"
#include "keys/records/reference_record.h"
#include "src/pack/index_rows.h"
#include "tests/unit/support/unit.h"

enum {
    ROUNDS = 30
};

static struct slice any_text(void) {
    return any_bytes(any_below(200));
}

static struct sha256 any_sha(void) {
    return sha256_of(any_bytes(8));
}

static struct checksum any_checksum(void) {
    struct checksum checksum = {.kind = any_below(CHECKSUM_KINDS)};
    memcpy(checksum.bytes, any_bytes(sizeof checksum.bytes).ptr, sizeof checksum.bytes);
    return checksum;
}

static struct fingerprint any_fingerprint(void) {
    return (struct fingerprint){any_checksum(), (uint16_t)any_number(), any_checksum(),
                                (uint16_t)any_number()};
}

static struct attributes any_attributes(void) {
    return (struct attributes){
        .headers = any_text(),
        .tags = any_text(),
        .owner = any_text(),
        .acl = any_text(),
        .lock = {.mode = any_below(3), .hold = any_below(3), .until_ms = any_number()},
        .encryption = {.kind = any_below(3), .key_check = any_text()}};
}

static struct slice any_bucket_record(void) {
    struct bucket_record record = {any_number(),
                                   any_number(),
                                   any_text(),
                                   any_text(),
                                   any_text(),
                                   any_below(4),
                                   (unsigned)any_below(32),
                                   (unsigned)any_below(16),
                                   any_below(3),
                                   any_below(2),
                                   {any_below(3), any_number(), any_number()},
                                   .encryption = any_below(2)};
    return bucket_record_encode(&scratch, &record);
}

static struct slice any_manifest(void) {
    struct manifest manifest = {.size = any_number(),
                                .modified_ms = any_number(),
                                .fingerprint = any_fingerprint(),
                                .body = any_below(BODY_DELETE_MARKER + 1),
                                .upload = upload_id_make(any_number(), any_number()),
                                .version = {any_number(), any_number()},
                                .attributes = any_attributes()};
    return manifest_encode(&scratch, &manifest);
}

static struct slice any_upload_record(void) {
    struct upload_record record = {any_number(), any_below(CHECKSUM_KINDS), any_below(2),
                                   any_text(), any_attributes()};
    return upload_record_encode(&scratch, &record);
}

static struct slice any_part_record(void) {
    struct part_record record = {any_number(), any_number(), any_number(),
                                 .fingerprint = any_fingerprint()};
    return part_record_encode(&scratch, &record);
}

static struct slice any_run(void) {
    struct run run = {.count = 1 + any_below(RUN_CHUNKS_MAX),
                      .holder_count = any_below(RUN_HOLDERS_MAX + 1)};
    for (size_t i = 0; i < run.count; i++)
        run.chunks[i] = (struct chunkref){any_sha(), (uint32_t)any_number(), ENCODING_PLAIN};
    for (size_t i = 0; i < run.holder_count; i++)
        run.holders[i] = any_number();
    return run_encode(&scratch, &run);
}

static struct slice any_count_record(void) {
    return count_record_encode(&scratch,
                               &(struct count_record){any_number(), .queued_ts = any_number()});
}

static struct slice any_marker(void) {
    return marker_encode(&scratch, &(struct marker){any_below(MARKER_PRUNING + 1), any_number()});
}

static struct slice any_inline(void) {
    return inline_encode(&scratch, any_text());
}

static struct slice any_layout(void) {
    struct layout_part parts[8];
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        parts[i] = (struct layout_part){(uint16_t)any_number(), any_number(), .end = any_number()};
    return layout_encode(&scratch, parts, 1 + any_below(G_N_ELEMENTS(parts)));
}

static struct slice any_blob(void) {
    struct indexed_chunk indexed_chunk = {.written_at_ts = any_number()};
    indexed_chunk.pack_range = (struct pack_range){(uint32_t)any_number(), (uint32_t)any_number(),
                                                   (uint32_t)any_below(RECORD_PAYLOAD_MAX)};
    return indexed_chunk_encode(&scratch, &indexed_chunk);
}

static struct chunk_home any_home(void) {
    struct chunk_home home = {true, any_below(2) * any_number(), .generation = any_number()};
    for (size_t i = 0, keys = any_below(SKETCH_KEYS + 1); i < keys; i++)
        home.sketch_keys[i] = 1 + any_below(((uint64_t)1 << 8 * SKETCH_KEY_BYTES) - 1);
    return home;
}

static struct slice any_chunk_home(void) {
    struct chunk_home home = any_home();
    return chunk_home_encode(&scratch, &home);
}

static uint32_t any_up_to(uint32_t max) {
    return (uint32_t)any_below(max + 1);
}

static struct slice any_stack_record(void) {
    uint32_t len = any_up_to(STACK_STORED_MAX);
    uint32_t chunks = 1 + any_up_to(STACK_CHUNKS_MAX - 1);
    struct stack_record record = {{any_number(), any_up_to(EXTENT_FULL_BYTES), any_up_to(len), len},
                                  chunks,
                                  any_up_to(chunks),
                                  1 + any_up_to(STACK_PLAIN_MAX - 1),
                                  any_up_to(chunks),
                                  any_up_to(len),
                                  any_up_to(STACK_PLAIN_MAX)};
    return stack_record_encode(&scratch, &record);
}

static struct slice any_extent_record(void) {
    struct extent_record record = {any_number(), 1 + any_up_to(EXTENT_BYTES_MAX - 1),
                                   .stack_ids = any_bytes(8 * any_below(20))};
    size_t data_shards = record.layout.data_shards = 1 + any_below(DATA_SHARDS_MAX);
    record.shard_size = (uint32_t)((record.size + data_shards - 1) / data_shards);
    record.layout.count = data_shards + any_up_to(SHARDS_MAX - data_shards);
    for (size_t i = 0; i < record.layout.count; i++)
        record.layout.shards[i] =
            (struct shard){any_number(), (uint32_t)any_number(), any_below(2)};
    return extent_record_encode(&scratch, &record);
}

static struct slice any_sketch_row(void) {
    struct sha256 sha = any_sha();
    return sketch_row_encode(&scratch, &sha);
}

static struct slice any_backlog(void) {
    uint64_t size = any_number() | 1;
    return backlog_encode(&scratch, &(struct backlog_record){size, any_below(size)});
}

/* Each recode_ function decodes and encodes again. Its result is absent if the decoder refuses. */
#define DEFINE_RECODE(type) \
    static struct slice recode_##type(struct slice value) { \
        struct type decoded; \
        if (!type##_decode(value, &decoded, &problem)) \
            return NO_SLICE; \
        return type##_encode(&scratch, &decoded); \
    }

DEFINE_RECODE(bucket_record)
DEFINE_RECODE(manifest)
DEFINE_RECODE(upload_record)
DEFINE_RECODE(part_record)
DEFINE_RECODE(run)
DEFINE_RECODE(count_record)
DEFINE_RECODE(marker)
DEFINE_RECODE(counters)
DEFINE_RECODE(chunk_home)
DEFINE_RECODE(stack_record)
DEFINE_RECODE(extent_record)

static struct slice recode_sketch_row(struct slice value) {
    struct sha256 sha;
    return sketch_row_decode(value, &sha, &problem) ? sketch_row_encode(&scratch, &sha) : NO_SLICE;
}

static struct slice recode_backlog(struct slice value) {
    struct backlog_record record;
    return backlog_decode(value, &record, &problem) ? backlog_encode(&scratch, &record) : NO_SLICE;
}

static struct slice recode_inline(struct slice value) {
    struct slice payload;
    return inline_decode(value, &payload, &problem) ? inline_encode(&scratch, payload) : NO_SLICE;
}

static struct slice recode_layout(struct slice value) {
    struct layout layout;
    if (!layout_decode(value, &layout, &problem))
        return NO_SLICE;
    struct layout_part *parts = arena_new(&scratch, struct layout_part, layout.count);
    for (size_t i = 0; i < layout.count; i++)
        parts[i] = layout_at(&layout, i);
    return layout_encode(&scratch, parts, layout.count);
}

static struct slice recode_blob(struct slice value) {
    struct indexed_chunk indexed_chunk = {0};
    if (!indexed_chunk_decode(indexed_chunk_key(&scratch, &indexed_chunk.sha), value,
                              &indexed_chunk, &problem))
        return NO_SLICE;
    return indexed_chunk_encode(&scratch, &indexed_chunk);
}

typedef struct slice recode_fn(struct slice value);

static const struct {
    struct slice (*any)(void);
    recode_fn *recode;
} codecs[] = {
    {any_bucket_record, recode_bucket_record},
    {any_manifest, recode_manifest},
    {any_upload_record, recode_upload_record},
    {any_part_record, recode_part_record},
    {any_run, recode_run},
    {any_marker, recode_marker},
    {any_inline, recode_inline},
    {any_layout, recode_layout},
    {any_blob, recode_blob},
    {any_chunk_home, recode_chunk_home},
    {any_stack_record, recode_stack_record},
    {any_extent_record, recode_extent_record},
    {any_sketch_row, recode_sketch_row},
    {any_backlog, recode_backlog},
};

/* From a block of exactly that size, so that ASan sees a read past its end. */
static void assert_refused(recode_fn *recode, struct slice value) {
    g_autofree char *exact = g_memdup2(value.ptr, value.len);
    problem.code = ERR_INTERNAL;
    if (recode(slice_at(exact ? exact : "", value.len)).ptr || problem.code != ERR_CORRUPT)
        ck_abort_msg("a bad value of %zu bytes was not refused as corrupt", value.len);
}

TEST_EACH(a_value_round_trips, codecs) {
    for (int round = 0; round < ROUNDS; round++) {
        struct slice value = codecs[_i].any();
        assert_same_bytes(codecs[_i].recode(value), value);
    }
}

TEST_EACH(a_truncated_or_surplus_value_is_refused, codecs) {
    for (int round = 0; round < ROUNDS; round++) {
        struct slice value = codecs[_i].any();
        for (size_t len = 0; len < value.len; len++)
            assert_refused(codecs[_i].recode, slice_head(value, len));
        assert_refused(codecs[_i].recode, arena_join(&scratch, value, any_bytes(1)));
    }
}

TEST_EACH(every_unknown_version_is_refused, codecs) {
    struct slice fields = slice_skip(codecs[_i].any(), 1);
    for (unsigned version = 0; version <= UINT8_MAX; version++) {
        struct slice first = slice_at(&(uint8_t){(uint8_t)version}, 1);
        if (!slice_equal(first, EMPTY_VALUE))
            assert_refused(codecs[_i].recode, arena_join(&scratch, first, fields));
    }
}

TEST(a_field_beyond_its_known_values_is_refused) {
    assert_refused(recode_marker, from_hex("01 03 00"));
    assert_refused(recode_inline, from_hex("01 01 00"));
    assert_refused(recode_layout, from_hex("01 00"));
    assert_refused(recode_upload_record, from_hex("01 00 0b 00 00 000000000000000000"));
    assert_refused(recode_upload_record, from_hex("01 00 00 02 00 000000000000000000"));
    assert_refused(recode_run, from_hex("01 41 00"));
    assert_refused(recode_count_record, from_hex("01 ffffffffffffffffff02 00"));
    assert_refused(recode_chunk_home, from_hex("01 04"));
    assert_refused(recode_backlog, from_hex("01 05 06"));
}

TEST(a_stacks_row_that_contradicts_itself_is_refused) {
    static const char *const fields[] = {
        "00 02 09 00 00 04 00 06 00",       /* No chunk. */
        "00 02 09 03 04 04 01 06 00",       /* More dead chunks than chunks. */
        "00 02 09 03 00 04 04 06 00",       /* More top chunks than chunks. */
        "00 0a 09 03 00 04 01 06 00",       /* A header longer than the stack. */
        "00 02 09 03 00 04 01 0a 00",       /* A top longer than the stack. */
        "00 02 81808804 03 00 04 01 06 00", /* Longer than any stack. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        assert_refused(recode_stack_record,
                       from_hex(arena_printf(&scratch, "01 0000000000000009 %s", fields[i])));
}

#define ONE_SHARD "0000000000000007 aabbccdd 00"

TEST(an_extents_row_with_an_impossible_geometry_or_half_an_id_is_refused) {
    ck_assert_ptr_nonnull(recode_extent_record(from_hex("01 03 09 09 01 01" ONE_SHARD "00")).ptr);
    assert_refused(recode_extent_record, from_hex("01 03 09 05 02 01" ONE_SHARD "00"));
    assert_refused(recode_extent_record, from_hex("01 03 09 08 01 01" ONE_SHARD "00"));
    assert_refused(recode_extent_record, from_hex("01 03 09 09 00 01" ONE_SHARD "00"));
    assert_refused(recode_extent_record, from_hex("01 03 09 09 01 01" ONE_SHARD "04 00000009"));
}

TEST(a_counts_home_is_optional_but_whole) {
    for (int round = 0; round < ROUNDS; round++) {
        struct slice plain = any_count_record();
        struct slice value = arena_join(&scratch, plain, slice_skip(any_chunk_home(), 1));
        assert_same_bytes(recode_count_record(plain), plain);
        assert_same_bytes(recode_count_record(value), value);
        for (size_t len = 0; len < value.len; len++)
            if (len != plain.len)
                assert_refused(recode_count_record, slice_head(value, len));
        assert_refused(recode_count_record, arena_join(&scratch, value, any_bytes(1)));
        assert_refused(recode_count_record,
                       arena_join(&scratch, SLICE("\x02"), slice_skip(value, 1)));
    }
}

TEST(a_parts_fallback_is_optional_but_whole) {
    struct slice plain = any_part_record();
    struct slice value = arena_join(&scratch, plain, from_hex("04 0102030405060708"));
    assert_same_bytes(recode_part_record(value), value);
    for (size_t len = plain.len + 1; len < value.len; len++)
        assert_refused(recode_part_record, slice_head(value, len));
    assert_refused(recode_part_record, arena_join(&scratch, value, any_bytes(1)));
}

/* Zeros at the end are left out, so only a cut inside a field can be told. */
TEST(counters_round_trip_and_fail_closed) {
    struct counters counters = {0};
    for (size_t i = 0; i < COUNTERS_MAX; i++) {
        counters.fields[i] = any_number() | 1;
        struct slice value = counters_encode(&scratch, &counters);
        assert_same_bytes(recode_counters(value), value);
        assert_refused(recode_counters, slice_head(value, value.len - 1));
        assert_refused(recode_counters, arena_join(&scratch, value, any_bytes(1)));
    }
    struct slice full = counters_encode(&scratch, &counters);
    assert_refused(recode_counters, arena_join(&scratch, full, any_bytes(8)));
    assert_refused(recode_counters, SLICE(""));
    assert_refused(recode_counters, SLICE("\x02"));
    assert_same_bytes(recode_counters(NO_SLICE), EMPTY_VALUE);
}

TEST(integers_round_trip) {
    for (int round = 0; round < 1000; round++) {
        uint64_t number = round ? any_number() : UINT64_MAX;
        g_autoptr(GString) out = g_string_new(NULL);
        codec_put_varint(out, number);
        codec_put_fixed(out, number, 8);
        struct cursor cursor = {.rest = slice_of_string(out)};
        ck_assert_uint_eq(cursor_varint(&cursor), number);
        ck_assert_uint_eq(cursor_fixed(&cursor, 8), number);
        ck_assert(cursor_done(&cursor));
    }
}

TEST(a_layout_finds_parts_by_offset_and_by_number) {
    struct layout_part parts[] = {
        {2, 20, 0, 10}, {5, 50, 10, 11}, {9, 90, 11, 30}, {11, 0, 30, 30}};
    struct layout layout;
    assert_ok(layout_decode(layout_encode(&scratch, parts, 4), &layout, &problem));
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        for (uint64_t offset = parts[i].start; offset < parts[i].end; offset++) {
            ck_assert_uint_eq(layout_find_offset(&layout, offset).attempt, parts[i].attempt);
            ck_assert_uint_eq(layout_find_offset(&layout, offset).start, parts[i].start);
        }
        ck_assert(layout_has_number(&layout, parts[i].number));
        ck_assert(!layout_has_number(&layout, parts[i].number - 1));
        ck_assert(!layout_has_number(&layout, parts[i].number + 1));
    }
}
