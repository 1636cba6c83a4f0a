#include "keys/records/kv_record.h"

struct slice kv_record_encode(struct arena *arena, const struct kv_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->encoding);
    codec_put_varint(out, record->expires_ms);
    codec_put_bytes(out, record->data);
    return arena_take(arena, out);
}

bool kv_record_decode(struct slice value, struct kv_record *out, struct error *err) {
    *out = (struct kv_record){.data = NO_SLICE};
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    out->encoding = cursor_at_most(&cursor, KV_BYTES);
    out->expires_ms = cursor_varint(&cursor);
    out->data = cursor_bytes(&cursor);
    cursor.failed |=
        out->encoding < KV_V8 || (out->encoding == KV_LE64 && out->data.len != sizeof(uint64_t));
    return value_close(&cursor, "a database's entry", err);
}

struct slice kv_entry_key(struct arena *arena, struct slice scope, struct slice key) {
    return arena_join(arena, key_of(arena, FAMILY_KV_ENTRY, scope), key);
}

struct slice kv_due_key(struct arena *arena, enum family family, struct slice scope,
                        uint64_t due_ms, struct slice rest) {
    GString *out = g_string_new(NULL);
    slice_append(out, family_prefix(family));
    slice_append(out, scope);
    codec_put_fixed(out, due_ms, sizeof due_ms);
    slice_append(out, rest);
    return arena_take(arena, out);
}

struct slice enqueued_encode(struct arena *arena, const struct enqueued *enqueued) {
    GString *out = value_begin();
    codec_put_bytes(out, enqueued->payload);
    codec_put_varint(out, enqueued->back_off_count);
    for (size_t i = 0; i < enqueued->back_off_count; i++)
        codec_put_varint(out, enqueued->back_offs_ms[i]);
    codec_put_varint(out, enqueued->key_count);
    for (size_t i = 0; i < enqueued->key_count; i++)
        codec_put_bytes(out, enqueued->keys_if_undelivered[i]);
    return arena_take(arena, out);
}

bool enqueued_decode(struct slice content, struct enqueued *out, struct error *err) {
    struct cursor cursor = value_open(content);
    out->payload = cursor_bytes(&cursor);
    out->back_off_count = cursor_at_most(&cursor, ENQUEUE_LIST_MAX);
    for (size_t i = 0; i < out->back_off_count; i++)
        out->back_offs_ms[i] = cursor_varint(&cursor);
    out->key_count = cursor_at_most(&cursor, ENQUEUE_LIST_MAX);
    for (size_t i = 0; i < out->key_count; i++)
        out->keys_if_undelivered[i] = cursor_bytes(&cursor);
    return value_close(&cursor, "an enqueued message", err);
}
