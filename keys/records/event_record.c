#include "keys/records/event_record.h"

#include "src/base/text.h"

const char *const event_names[EVENT_KINDS] = {
    [EVENT_NONE] = "",
    [EVENT_PUT] = "ObjectCreated:Put",
    [EVENT_POST] = "ObjectCreated:Post",
    [EVENT_COPY] = "ObjectCreated:Copy",
    [EVENT_COMPLETE] = "ObjectCreated:CompleteMultipartUpload",
    [EVENT_DELETE] = "ObjectRemoved:Delete",
    [EVENT_DELETE_MARKER] = "ObjectRemoved:DeleteMarkerCreated",
    [EVENT_EXPIRY] = "LifecycleExpiration:Delete",
    [EVENT_EXPIRY_MARKER] = "LifecycleExpiration:DeleteMarkerCreated",
    [EVENT_PUT_TAGS] = "ObjectTagging:Put",
    [EVENT_DELETE_TAGS] = "ObjectTagging:Delete",
    [EVENT_PUT_ACL] = "ObjectAcl:Put",
};

event_set event_set_named(struct slice name) {
    if (!slice_take_prefix(&name, "s3:"))
        return 0;
    struct slice group = slice_split(&name, ':');
    event_set set = 0;
    for (enum event_kind kind = EVENT_PUT; kind < EVENT_KINDS; kind++) {
        struct slice own = slice_of(event_names[kind]);
        if (slice_equal(group, slice_split(&own, ':')) &&
            (slice_is(name, "*") || slice_equal(name, own)))
            set |= EVENT_BIT(kind);
    }
    return set;
}

struct slice event_encode(struct arena *arena, const struct event *event) {
    GString *out = value_begin();
    codec_put_varint(out, event->cause.kind);
    codec_put_bytes(out, event->cause.user);
    codec_put_bytes(out, event->cause.address);
    codec_put_bytes(out, event->cause.request_id);
    codec_put_bytes(out, event->rule_id);
    codec_put_bytes(out, event->bucket);
    codec_put_bytes(out, event->bucket_owner);
    codec_put_bytes(out, event->location);
    codec_put_bytes(out, event->key);
    codec_put_bytes(out, event->version_id);
    listed_put(out, &event->object);
    return arena_take(arena, out);
}

bool event_decode(struct slice bytes, struct event *out, struct error *err) {
    struct cursor cursor = value_open(bytes);
    out->cause.kind = cursor_at_most(&cursor, EVENT_KINDS - 1);
    out->cause.user = cursor_bytes(&cursor);
    out->cause.address = cursor_bytes(&cursor);
    out->cause.request_id = cursor_bytes(&cursor);
    out->rule_id = cursor_bytes(&cursor);
    out->bucket = cursor_bytes(&cursor);
    out->bucket_owner = cursor_bytes(&cursor);
    out->location = cursor_bytes(&cursor);
    out->key = cursor_bytes(&cursor);
    out->version_id = cursor_bytes(&cursor);
    out->object = listed_take(&cursor);
    return value_close(&cursor, "an event", err);
}

struct slice event_escape_key(struct arena *arena, struct slice key) {
    GString *out = g_string_sized_new(key.len);
    uri_append_escaped(out, key, "/ ");
    g_strdelimit(out->str, " ", '+');
    return arena_take(arena, out);
}
