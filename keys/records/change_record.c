#include "keys/records/change_record.h"

struct slice change_record_encode(struct arena *arena, const struct change_record *change) {
    GString *out = value_begin();
    codec_put_bytes(out, change->bucket_scope);
    codec_put_bytes(out, change->key);
    listed_put(out, &change->before);
    listed_put(out, &change->after);
    if (change->fate) {
        codec_put_varint(out, change->fate);
        codec_put_varint(out, change->place.sequence);
        codec_put_varint(out, change->place.nonce);
    }
    return arena_take(arena, out);
}

bool change_record_decode(struct slice value, struct change_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->bucket_scope = cursor_bytes(&cursor);
    out->key = cursor_bytes(&cursor);
    out->before = listed_take(&cursor);
    out->after = listed_take(&cursor);
    out->fate = VERSION_UNTOLD;
    out->place = (struct version_id){0};
    if (cursor_has_more(&cursor)) {
        out->fate = cursor_at_most(&cursor, VERSION_REMOVED);
        out->place.sequence = cursor_varint(&cursor);
        out->place.nonce = cursor_varint(&cursor);
    }
    return value_close(&cursor, "an entry of the change log", err);
}

struct slice offset_encode(struct arena *arena, const struct offset *offset) {
    GString *out = value_begin();
    feed_mark_put(out, &offset->done);
    codec_put_bytes(out, offset->bookmark);
    return arena_take(arena, out);
}

bool offset_decode(struct slice value, struct offset *out, struct error *err) {
    *out = (struct offset){0};
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    out->done = feed_mark_take(&cursor);
    out->bookmark = cursor_bytes(&cursor);
    return value_close(&cursor, "a projector's offset", err);
}
