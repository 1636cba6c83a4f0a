#include "keys/records/iam/added_key_record.h"

struct slice added_key_record_encode(struct arena *arena, enum key_origin origin) {
    GString *out = value_begin();
    if (origin != KEY_GIVEN)
        codec_put_varint(out, origin);
    return arena_take(arena, out);
}

bool added_key_record_decode(struct slice value, enum key_origin *out, struct error *err) {
    struct cursor cursor = value_open(value);
    *out = KEY_GIVEN;
    if (cursor_has_more(&cursor))
        *out = (enum key_origin)cursor_at_most(&cursor, KEY_OWN_EARLIER);
    return value_close(&cursor, "an added key's row", err);
}
