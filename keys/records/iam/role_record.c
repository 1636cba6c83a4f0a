#include "keys/records/iam/role_record.h"

#include "keys/schema/name_list.h"
#include "keys/schema/value.h"

struct slice role_record_encode(struct arena *arena, const struct role_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->serial);
    codec_put_varint(out, record->created_ms);
    codec_put_varint(out, record->session_seconds_max);
    codec_put_bytes(out, record->trust);
    codec_put_varint(out, record->trust_last_serial);
    codec_put_bytes(out, record->account_holder);
    policy_set_put(out, &record->policies);
    codec_put_bytes(out, record->policies.boundary);
    profile_put(out, &record->profile);
    return arena_take(arena, out);
}

bool role_record_decode(struct slice value, struct role_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->session_seconds_max = cursor_varint(&cursor);
    out->trust = cursor_bytes(&cursor);
    out->trust_last_serial = cursor_varint(&cursor);
    out->account_holder = cursor_bytes(&cursor);
    policy_set_take(&cursor, &out->policies);
    out->policies.boundary = cursor_bytes(&cursor);
    profile_take(&cursor, &out->profile);
    return value_close(&cursor, "a role's record", err);
}

struct slice provider_record_encode(struct arena *arena, const struct provider_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->serial);
    codec_put_varint(out, record->created_ms);
    codec_put_bytes(out, record->url);
    codec_put_bytes(out, record->client_ids);
    codec_put_bytes(out, record->thumbprints);
    profile_put(out, &record->profile);
    return arena_take(arena, out);
}

bool provider_record_decode(struct slice value, struct provider_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->serial = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->url = cursor_bytes(&cursor);
    out->client_ids = name_list_take(&cursor);
    out->thumbprints = cursor_bytes(&cursor);
    profile_take(&cursor, &out->profile);
    return value_close(&cursor, "an OpenID provider's record", err);
}
