#include "keys/records/extent_record.h"

#include "keys/records/reference_record.h"
#include "keys/schema/key.h"

/* Every extent is one shard without parity. The row says so, since a geometry must never be
 * guessed from a size. */
enum {
    DATA_SHARDS = 1,
    PARITY_SHARDS = 0,
};

struct slice stack_record_encode(struct arena *arena, const struct stack_record *record) {
    GString *out = value_begin();
    codec_put_fixed(out, record->place.extent, 8);
    codec_put_varint(out, record->place.offset);
    codec_put_varint(out, record->place.header_len);
    codec_put_varint(out, record->place.len);
    codec_put_varint(out, record->chunks);
    codec_put_varint(out, record->dead_chunks);
    codec_put_varint(out, record->plain_bytes);
    codec_put_varint(out, record->top_chunks);
    codec_put_varint(out, record->top_bytes);
    codec_put_varint(out, record->similarity_saving);
    return arena_take(arena, out);
}

bool stack_record_decode(struct slice value, struct stack_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->place.extent = cursor_fixed(&cursor, 8);
    out->place.offset = (uint32_t)cursor_at_most(&cursor, EXTENT_FULL_BYTES);
    out->place.header_len = (uint32_t)cursor_at_most(&cursor, STACK_STORED_MAX);
    out->place.len = (uint32_t)cursor_at_most(&cursor, STACK_STORED_MAX);
    out->chunks = (uint32_t)cursor_at_most(&cursor, STACK_CHUNKS_MAX);
    out->dead_chunks = (uint32_t)cursor_at_most(&cursor, out->chunks);
    out->plain_bytes = (uint32_t)cursor_at_most(&cursor, STACK_PLAIN_MAX);
    out->top_chunks = (uint32_t)cursor_at_most(&cursor, out->chunks);
    out->top_bytes = (uint32_t)cursor_at_most(&cursor, out->place.len);
    out->similarity_saving = (uint32_t)cursor_at_most(&cursor, STACK_PLAIN_MAX);
    cursor.failed |= !out->chunks || !out->plain_bytes || out->place.header_len > out->place.len;
    return value_close(&cursor, "a stack's row", err);
}

uint64_t stack_record_dead_bytes(const struct stack_record *record) {
    return (uint64_t)record->place.len * record->dead_chunks / record->chunks;
}

struct slice extent_record_encode(struct arena *arena, const struct extent_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->generation);
    codec_put_varint(out, DATA_SHARDS);
    codec_put_varint(out, PARITY_SHARDS);
    codec_put_varint(out, record->size);
    codec_put_fixed(out, record->crc, 4);
    codec_put_varint(out, record->holder_count);
    for (size_t i = 0; i < record->holder_count; i++)
        codec_put_fixed(out, record->holders[i], 8);
    codec_put_bytes(out, record->stack_ids);
    return arena_take(arena, out);
}

bool extent_record_decode(struct slice value, struct extent_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->generation = cursor_varint(&cursor);
    uint64_t data_shards = cursor_varint(&cursor);
    uint64_t parity_shards = cursor_varint(&cursor);
    out->size = (uint32_t)cursor_at_most(&cursor, EXTENT_BYTES_MAX);
    out->crc = (uint32_t)cursor_fixed(&cursor, 4);
    out->holder_count = cursor_at_most(&cursor, EXTENT_HOLDERS_MAX);
    for (size_t i = 0; i < out->holder_count; i++)
        out->holders[i] = cursor_fixed(&cursor, 8);
    out->stack_ids = cursor_bytes(&cursor);
    cursor.failed |= data_shards != DATA_SHARDS || parity_shards != PARITY_SHARDS ||
                     out->stack_ids.len % sizeof(uint64_t) != 0;
    return value_close(&cursor, "an extent's row", err);
}

bool extent_record_has_holder(const struct extent_record *record, uint64_t node_id) {
    for (size_t i = 0; i < record->holder_count; i++)
        if (record->holders[i] == node_id)
            return true;
    return false;
}

struct slice sketch_key(struct arena *arena, uint64_t generation, uint64_t feature) {
    char bytes[SKETCH_KEY_BYTES];
    codec_store(bytes, feature, sizeof bytes);
    return arena_join(arena, key_by_id(arena, FAMILY_SKETCH, generation),
                      slice_at(bytes, sizeof bytes));
}

struct slice sketch_row_encode(struct arena *arena, const struct sha256 *sha) {
    return arena_join(arena, EMPTY_VALUE, sha256_slice(sha));
}

bool sketch_row_decode(struct slice value, struct sha256 *out, struct error *err) {
    struct cursor cursor = value_open(value);
    cursor_copy(&cursor, out->bytes, sizeof out->bytes);
    return value_close(&cursor, "a sketch's row", err);
}
