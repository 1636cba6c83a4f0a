#include "keys/records/iam/session_record.h"

#include "keys/schema/name_list.h"
#include "keys/schema/value.h"

struct slice session_encode(struct arena *arena, const struct session *session) {
    GString *out = value_begin();
    codec_put_varint(out, session->issued_ms);
    codec_put_varint(out, session->expires_ms);
    codec_put_varint(out, session->provider_serial);
    codec_put_varint(out, session->role_serial);
    codec_put_bytes(out, session->access_key);
    codec_put_bytes(out, session->source_key);
    codec_put_bytes(out, session->source_user);
    codec_put_bytes(out, session->provider);
    codec_put_bytes(out, session->role);
    codec_put_bytes(out, session->name);
    codec_put_bytes(out, session->policy);
    codec_put_bytes(out, session->policy_names);
    codec_put_bytes(out, session->tags);
    codec_put_bytes(out, session->claims);
    return arena_take(arena, out);
}

bool session_decode(struct slice value, struct session *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->issued_ms = cursor_varint(&cursor);
    out->expires_ms = cursor_varint(&cursor);
    out->provider_serial = cursor_varint(&cursor);
    out->role_serial = cursor_varint(&cursor);
    out->access_key = cursor_bytes(&cursor);
    out->source_key = cursor_bytes(&cursor);
    out->source_user = cursor_bytes(&cursor);
    out->provider = cursor_bytes(&cursor);
    out->role = cursor_bytes(&cursor);
    out->name = cursor_bytes(&cursor);
    out->policy = cursor_bytes(&cursor);
    out->policy_names = name_list_take(&cursor);
    out->tags = cursor_bytes(&cursor);
    out->claims = cursor_bytes(&cursor);
    return value_close(&cursor, "a session", err);
}
