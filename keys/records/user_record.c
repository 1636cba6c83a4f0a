#include "keys/records/user_record.h"

static void put_traits(GString *out, const struct user_traits *traits) {
    if (!traits->serial && !traits->cannot_create_buckets && !traits->reuses_name)
        return;
    codec_put_varint(out, traits->serial);
    codec_put_varint(out, traits->cannot_create_buckets);
    codec_put_varint(out, traits->reuses_name);
}

static void take_traits(struct cursor *cursor, struct user_traits *out) {
    *out = (struct user_traits){0};
    if (!cursor_has_more(cursor))
        return;
    out->serial = cursor_varint(cursor);
    out->cannot_create_buckets = cursor_at_most(cursor, 1);
    out->reuses_name = cursor_at_most(cursor, 1);
}

struct slice user_record_encode(struct arena *arena, const struct user_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->created_ms);
    codec_put_varint(out, record->is_disabled);
    codec_put_bytes(out, record->email);
    codec_put_bytes(out, record->access_key);
    codec_put_bytes(out, record->old_access_key);
    put_traits(out, &record->traits);
    return arena_take(arena, out);
}

bool user_record_decode(struct slice value, struct user_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->created_ms = cursor_varint(&cursor);
    out->is_disabled = cursor_at_most(&cursor, 1);
    out->email = cursor_bytes(&cursor);
    out->access_key = cursor_bytes(&cursor);
    out->old_access_key = cursor_bytes(&cursor);
    take_traits(&cursor, &out->traits);
    return value_close(&cursor, "a user's record", err);
}

struct slice key_record_encode(struct arena *arena, const struct key_record *record) {
    GString *out = value_begin();
    codec_put_bytes(out, record->user);
    codec_put_bytes(out, record->secret);
    codec_put_varint(out, record->is_disabled);
    put_traits(out, &record->traits);
    return arena_take(arena, out);
}

bool key_record_decode(struct slice value, struct key_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->user = cursor_bytes(&cursor);
    out->secret = cursor_bytes(&cursor);
    out->is_disabled = cursor_at_most(&cursor, 1);
    take_traits(&cursor, &out->traits);
    return value_close(&cursor, "an access key's record", err);
}

struct slice email_record_encode(struct arena *arena, struct slice user) {
    GString *out = value_begin();
    codec_put_bytes(out, user);
    return arena_take(arena, out);
}

bool email_record_decode(struct slice value, struct slice *user, struct error *err) {
    struct cursor cursor = value_open(value);
    *user = cursor_bytes(&cursor);
    return value_close(&cursor, "an email address's record", err);
}
