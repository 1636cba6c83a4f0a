#include "keys/records/channel_record.h"

#include <inttypes.h>

struct slice channel_record_encode(struct arena *arena, const struct channel_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->generation);
    codec_put_varint(out, record->created_ms);
    codec_put_bytes(out, record->owner);
    codec_put_bytes(out, record->token_hash);
    codec_put_varint(out, record->read_format);
    codec_put_varint(out, record->write_format);
    codec_put_bytes(out, record->separator);
    codec_put_varint(out, record->read_max);
    codec_put_varint(out, record->is_read_once);
    codec_put_varint(out, record->acknowledges_instantly);
    codec_put_varint(out, record->refuses_delete);
    codec_put_varint(out, record->age_ms_max);
    codec_put_varint(out, record->bytes_max);
    codec_put_bytes(out, record->webhook_url);
    codec_put_bytes(out, record->webhook_key);
    codec_put_varint(out, record->is_database);
    if (record->serial)
        codec_put_varint(out, record->serial);
    return arena_take(arena, out);
}

bool channel_record_decode(struct slice value, struct channel_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->generation = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->owner = cursor_bytes(&cursor);
    out->token_hash = cursor_bytes(&cursor);
    out->read_format = cursor_at_most(&cursor, FORMAT_NONE);
    out->write_format = cursor_at_most(&cursor, FORMAT_NONE);
    out->separator = cursor_bytes(&cursor);
    out->read_max = cursor_varint(&cursor);
    out->is_read_once = cursor_at_most(&cursor, 1);
    out->acknowledges_instantly = cursor_at_most(&cursor, 1);
    out->refuses_delete = cursor_at_most(&cursor, 1);
    out->age_ms_max = cursor_varint(&cursor);
    out->bytes_max = cursor_varint(&cursor);
    out->webhook_url = cursor_bytes(&cursor);
    out->webhook_key = cursor_bytes(&cursor);
    out->is_database = cursor_at_most(&cursor, 1);
    out->serial = cursor_has_more(&cursor) ? cursor_varint(&cursor) : 0;
    return value_close(&cursor, "a channel's record", err);
}

struct slice channel_floor_encode(struct arena *arena, const struct channel_floor *floor) {
    GString *out = value_begin();
    feed_mark_put(out, &floor->removed);
    codec_put_varint(out, floor->cleared_position);
    codec_put_bytes(out, floor->last_id);
    return arena_take(arena, out);
}

bool channel_floor_decode(struct slice value, struct channel_floor *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->removed = feed_mark_take(&cursor);
    out->cleared_position = cursor_varint(&cursor);
    out->last_id = cursor_bytes(&cursor);
    return value_close(&cursor, "a channel's floor", err);
}

struct slice message_record_encode(struct arena *arena, const struct message_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->kind);
    codec_put_bytes(out, record->id);
    codec_put_bytes(out, record->content);
    return arena_take(arena, out);
}

bool message_record_decode(struct slice value, struct message_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->kind = cursor_at_most(&cursor, MESSAGE_ENQUEUED);
    out->id = cursor_bytes(&cursor);
    out->content = cursor_bytes(&cursor);
    return value_close(&cursor, "a message", err);
}

/* The position's digits take the places of P, and the generation's those of G. */
static const char id_shape[] = "PPPPPPPP-PPPP-8PPP-8PGG-GGGGGGGGGGGG";
G_STATIC_ASSERT(sizeof id_shape == sizeof(struct message_id));

struct message_id message_id_make(uint64_t generation, uint64_t position) {
    char digits[sizeof id_shape];
    g_snprintf(digits, sizeof digits, "%016" PRIx64 "%014" PRIx64, position, generation);
    struct message_id id;
    for (size_t i = 0, used = 0; i < sizeof id_shape; i++)
        id.text[i] = *(g_ascii_isupper(id_shape[i]) ? &digits[used++] : &id_shape[i]);
    return id;
}

bool message_id_parse(struct slice text, uint64_t generation, uint64_t *position) {
    char digits[sizeof id_shape];
    size_t count = 0;
    for (size_t i = 0; i < MIN(text.len, sizeof id_shape); i++)
        if (id_shape[i] == 'P')
            digits[count++] = text.ptr[i];
    return slice_to_number(slice_at(digits, count), 16, position) &&
           slice_is_any_case(text, message_id_make(generation, *position).text);
}
