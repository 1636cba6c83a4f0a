#include "keys/records/remote/ledger_record.h"

static struct slice key_at(struct arena *arena, struct slice bucket_scope, struct slice key,
                           uint64_t modified_ms) {
    char time[8];
    codec_store(time, ~modified_ms, sizeof time);
    struct slice object = key_of(arena, FAMILY_IMPORTED, scope_object(arena, bucket_scope, key));
    return arena_join(arena, object, slice_at(time, sizeof time));
}

struct slice ledger_key(struct arena *arena, struct slice bucket_scope, struct slice key,
                        uint64_t modified_ms, struct slice id) {
    uint64_t time = slice_is(id, "null") ? UINT64_MAX : modified_ms;
    return arena_join(arena, key_at(arena, bucket_scope, key, time), id);
}

struct slice ledger_key_after(struct arena *arena, struct slice bucket_scope, struct slice key,
                              uint64_t modified_ms) {
    return arena_join(arena, key_at(arena, bucket_scope, key, modified_ms), SLICE("\xff"));
}

bool ledger_key_parse(struct arena *arena, struct slice row_key, struct slice *key,
                      struct slice *id, struct error *err) {
    struct slice scope = key_scope(FAMILY_IMPORTED, row_key);
    struct slice rest = scope_rest(arena, scope, SCOPE_OBJECT);
    struct scope parsed = scope_parse(arena, slice_head(scope, scope.len - rest.len));
    *key = parsed.object;
    *id = slice_skip(rest, 8);
    return (parsed.depth == SCOPE_OBJECT && id->len) ||
           error_set(err, ERR_CORRUPT, "a key of an import's ledger is damaged");
}

struct slice ledger_record_encode(struct arena *arena, const struct ledger_record *record) {
    GString *out = value_begin();
    codec_put_fixed(out, record->origin, 8);
    codec_put_varint(out, record->flags);
    codec_put_varint(out, record->sequence);
    codec_put_varint(out, record->labels);
    codec_put_varint(out, record->stamp);
    codec_put_varint(out, record->modified_ms);
    slice_append(out, slice_at(record->upload.bytes, sizeof record->upload.bytes));
    codec_put_bytes(out, record->source_id);
    return arena_take(arena, out);
}

bool ledger_record_decode(struct slice value, struct ledger_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->origin = cursor_fixed(&cursor, 8);
    out->flags = cursor_varint(&cursor);
    out->sequence = cursor_varint(&cursor);
    out->labels = cursor_varint(&cursor);
    out->stamp = cursor_varint(&cursor);
    out->modified_ms = cursor_varint(&cursor);
    cursor_copy(&cursor, out->upload.bytes, sizeof out->upload.bytes);
    out->source_id = cursor_bytes(&cursor);
    return value_close(&cursor, "an imported version's record", err);
}

struct slice ledger_bucket_encode(struct arena *arena, const struct ledger_bucket *record) {
    GString *out = value_begin();
    codec_put_fixed(out, record->origin, 8);
    for (size_t i = 0; i < SETTING_WEBSITE; i++)
        codec_put_varint(out, record->settings[i]);
    if (record->settings[SETTING_WEBSITE])
        codec_put_varint(out, record->settings[SETTING_WEBSITE]);
    return arena_take(arena, out);
}

bool ledger_bucket_decode(struct slice value, struct ledger_bucket *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->origin = cursor_fixed(&cursor, 8);
    for (size_t i = 0; i < SETTING_WEBSITE; i++)
        out->settings[i] = cursor_varint(&cursor);
    out->settings[SETTING_WEBSITE] = cursor_has_more(&cursor) ? cursor_varint(&cursor) : 0;
    return value_close(&cursor, "an imported bucket's record", err);
}

bool ledger_row_check(struct slice key, struct slice value, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice object;
    struct slice id;
    if (scope_parse(&arena, key_scope(FAMILY_IMPORTED, key)).depth == SCOPE_BUCKET)
        return ledger_bucket_decode(value, &(struct ledger_bucket){0}, err);
    return ledger_key_parse(&arena, key, &object, &id, err) &&
           ledger_record_decode(value, &(struct ledger_record){0}, err);
}
