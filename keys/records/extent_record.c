#include "keys/records/extent_record.h"

#include "keys/records/reference_record.h"
#include "keys/schema/key.h"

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
    codec_put_varint(out, record->size);
    codec_put_varint(out, record->shard_size);
    const struct shard_layout *layout = &record->layout;
    codec_put_varint(out, layout->data_shards);
    codec_put_varint(out, layout->count);
    for (size_t i = 0; i < layout->count; i++) {
        codec_put_fixed(out, layout->shards[i].drive, 8);
        codec_put_fixed(out, layout->shards[i].crc, 4);
        codec_put_varint(out, layout->shards[i].is_damaged);
    }
    codec_put_bytes(out, record->stack_ids);
    return arena_take(arena, out);
}

bool extent_record_decode(struct slice value, struct extent_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->generation = cursor_varint(&cursor);
    out->size = (uint32_t)cursor_at_most(&cursor, EXTENT_BYTES_MAX);
    out->shard_size = (uint32_t)cursor_at_most(&cursor, out->size);
    struct shard_layout *layout = &out->layout;
    layout->data_shards = cursor_at_most(&cursor, DATA_SHARDS_MAX);
    layout->count = cursor_at_most(&cursor, SHARDS_MAX);
    for (size_t i = 0; i < layout->count; i++) {
        layout->shards[i].drive = cursor_fixed(&cursor, 8);
        layout->shards[i].crc = (uint32_t)cursor_fixed(&cursor, 4);
        layout->shards[i].is_damaged = cursor_at_most(&cursor, 1);
    }
    out->stack_ids = cursor_bytes(&cursor);
    cursor.failed |= !out->shard_size || layout->count < layout->data_shards ||
                     layout->data_shards * out->shard_size < out->size ||
                     out->stack_ids.len % sizeof(uint64_t) != 0;
    return value_close(&cursor, "an extent's row", err);
}

size_t shard_position_on(const struct shard_layout *layout, uint64_t drive) {
    for (size_t position = 0; position < layout->count; position++)
        if (layout->shards[position].drive == drive)
            return position;
    return SHARDS_MAX;
}

bool shard_layout_has_damage(const struct shard_layout *layout) {
    for (size_t position = 0; position < layout->count; position++)
        if (layout->shards[position].is_damaged)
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
