#include "keys/records/trail/trail_record.h"

#include "keys/schema/key.h"

/* After the family's prefix, a key has one of these letters and the number of a part. */
enum row_kind {
    ROW_FEED = 'e',
    ROW_FLOOR = 'f',
    ROW_SENT = 's',
};

enum {
    PART_SCOPE_BYTES = 2,
    DEFAULT_MAX_BYTES = 256 * MIB,
};

const char *const trail_part_names[TRAIL_PARTS] = {"objects", "buckets", "admin"};

const char *const trail_effect_names[TRAIL_EFFECTS] = {
    [EFFECT_CREATED] = "created",         [EFFECT_OVERWRITTEN] = "overwritten",
    [EFFECT_MARKED] = "marker-added",     [EFFECT_DELETED] = "deleted",
    [EFFECT_UNMARKED] = "marker-deleted", [EFFECT_AMENDED] = "amended",
};

struct slice trail_session_text(struct arena *arena, struct slice name,
                                struct session_origin origin) {
    return slice_of(arena_printf(arena, "%.*s of %.*s with %.*s", SLICE_ARGS(name),
                                 SLICE_ARGS(origin.user_id), SLICE_ARGS(origin.access_key)));
}

/* A lifecycle rule's id and a web token's subject may imitate the text. But a rule signs with no
 * key, and further words follow a subject. */
struct session_origin trail_session_origin(const struct actor *actor) {
    struct slice rest = actor->session;
    if (!actor->access_key.len || !rest.len || rest.len >= TRAIL_FIELD_BYTES_MAX)
        return (struct session_origin){0};
    slice_split(&rest, ' ');
    if (!slice_take_prefix(&rest, "of "))
        return (struct session_origin){0};
    struct slice user_id = slice_split(&rest, ' ');
    if (!slice_take_prefix(&rest, "with ") || memchr(rest.ptr, ' ', rest.len))
        return (struct session_origin){0};
    return (struct session_origin){user_id, rest};
}

enum trail_part trail_entry_part(const struct trail_entry *entry) {
    if (entry->actor.key.len)
        return TRAIL_OBJECTS;
    return entry->actor.bucket.len ? TRAIL_BUCKETS : TRAIL_ADMIN;
}

static void put_field(GString *out, struct slice field) {
    codec_put_bytes(out, slice_head(field, TRAIL_FIELD_BYTES_MAX));
}

struct slice trail_entry_encode(struct arena *arena, const struct trail_entry *entry) {
    const struct actor *actor = &entry->actor;
    GString *out = value_begin();
    put_field(out, actor->operation);
    put_field(out, actor->user_id);
    put_field(out, actor->access_key);
    put_field(out, actor->session);
    put_field(out, actor->address);
    put_field(out, actor->request_id);
    put_field(out, actor->bucket);
    put_field(out, actor->key);
    put_field(out, actor->detail);
    codec_put_varint(out, entry->effect);
    put_field(out, entry->version_id);
    codec_put_varint(out, entry->size);
    return arena_take(arena, out);
}

bool trail_entry_decode(struct slice value, struct trail_entry *out, struct error *err) {
    struct actor *actor = &out->actor;
    struct cursor cursor = value_open(value);
    actor->operation = cursor_bytes(&cursor);
    actor->user_id = cursor_bytes(&cursor);
    actor->access_key = cursor_bytes(&cursor);
    actor->session = cursor_bytes(&cursor);
    actor->address = cursor_bytes(&cursor);
    actor->request_id = cursor_bytes(&cursor);
    actor->bucket = cursor_bytes(&cursor);
    actor->key = cursor_bytes(&cursor);
    actor->detail = cursor_bytes(&cursor);
    out->effect = cursor_at_most(&cursor, TRAIL_EFFECTS - 1);
    out->version_id = cursor_bytes(&cursor);
    out->size = cursor_varint(&cursor);
    return value_close(&cursor, "an entry of the audit trail", err);
}

static struct slice key_of_part(struct arena *arena, enum row_kind kind, enum trail_part part) {
    const char scope[PART_SCOPE_BYTES] = {(char)kind, (char)('0' + part)};
    return key_of(arena, FAMILY_AUDIT, slice_at(scope, sizeof scope));
}

struct slice trail_feed_key(struct arena *arena, enum trail_part part) {
    return key_of_part(arena, ROW_FEED, part);
}

struct slice trail_floor_key(struct arena *arena, enum trail_part part) {
    return key_of_part(arena, ROW_FLOOR, part);
}

struct slice trail_sent_key(struct arena *arena, enum trail_part part) {
    return key_of_part(arena, ROW_SENT, part);
}

struct slice trail_settings_key(void) {
    return family_prefix(FAMILY_AUDIT);
}

struct slice trail_settings_encode(struct arena *arena, const struct trail_settings *settings) {
    GString *out = value_begin();
    codec_put_varint(out, settings->max_bytes);
    codec_put_varint(out, settings->max_age_ms);
    codec_put_bytes(out, settings->channel);
    codec_put_varint(out, settings->channel_generation);
    codec_put_varint(out, settings->is_leaving_channel);
    return arena_take(arena, out);
}

bool trail_settings_decode(struct slice value, struct trail_settings *out, struct error *err) {
    *out = (struct trail_settings){.max_bytes = DEFAULT_MAX_BYTES};
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    out->max_bytes = cursor_varint(&cursor);
    out->max_age_ms = cursor_varint(&cursor);
    out->channel = cursor_bytes(&cursor);
    out->channel_generation = cursor_varint(&cursor);
    out->is_leaving_channel = cursor_at_most(&cursor, 1);
    return value_close(&cursor, "the settings of the audit trail", err);
}

bool trail_row_check(struct slice key, struct slice value, struct error *err) {
    size_t scope_len = key_scope(FAMILY_AUDIT, key).len;
    if (scope_len == 0)
        return trail_settings_decode(value, &(struct trail_settings){0}, err);
    if (scope_len == PART_SCOPE_BYTES)
        return feed_mark_decode(value, &(struct feed_mark){0}, err);
    return trail_entry_decode(value, &(struct trail_entry){0}, err);
}
