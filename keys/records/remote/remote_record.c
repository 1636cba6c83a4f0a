#include "keys/records/remote/remote_record.h"

struct slice remote_record_encode(struct arena *arena, const struct remote_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->serial);
    codec_put_varint(out, record->created_ms);
    codec_put_bytes(out, record->url);
    codec_put_bytes(out, record->region);
    codec_put_bytes(out, record->access_key);
    codec_put_bytes(out, record->secret_key);
    codec_put_bytes(out, record->authority);
    return arena_take(arena, out);
}

bool remote_record_decode(struct slice value, struct remote_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->url = cursor_bytes(&cursor);
    out->region = cursor_bytes(&cursor);
    out->access_key = cursor_bytes(&cursor);
    out->secret_key = cursor_bytes(&cursor);
    out->authority = cursor_bytes(&cursor);
    return value_close(&cursor, "a remote's record", err);
}
