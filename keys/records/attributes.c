#include "keys/records/attributes.h"

void attributes_put(GString *out, const struct attributes *attributes) {
    codec_put_bytes(out, attributes->headers);
    codec_put_bytes(out, attributes->tags);
    codec_put_bytes(out, attributes->owner);
    codec_put_bytes(out, attributes->acl);
    codec_put_varint(out, attributes->lock.mode);
    codec_put_varint(out, attributes->lock.until_ms);
    codec_put_varint(out, attributes->lock.hold);
    codec_put_varint(out, attributes->encryption.kind);
    codec_put_bytes(out, attributes->encryption.key_check);
}

void attributes_take(struct cursor *cursor, struct attributes *out) {
    out->headers = cursor_bytes(cursor);
    out->tags = cursor_bytes(cursor);
    out->owner = cursor_bytes(cursor);
    out->acl = cursor_bytes(cursor);
    out->lock.mode = cursor_at_most(cursor, LOCK_COMPLIANCE);
    out->lock.until_ms = cursor_varint(cursor);
    out->lock.hold = cursor_at_most(cursor, HOLD_ON);
    out->encryption.kind = cursor_at_most(cursor, ENCRYPTION_CUSTOMER);
    out->encryption.key_check = cursor_bytes(cursor);
}

void pair_list_add(GString *list, struct slice name, struct slice value) {
    codec_put_bytes(list, name);
    codec_put_bytes(list, value);
}

bool pair_list_next(struct slice *list, struct slice *name, struct slice *value) {
    struct cursor cursor = {.rest = *list};
    *name = cursor_bytes(&cursor);
    *value = cursor_bytes(&cursor);
    *list = cursor.rest;
    return !cursor.failed;
}

struct slice pair_list_find(struct slice list, struct slice name) {
    struct slice found;
    struct slice value;
    while (pair_list_next(&list, &found, &value))
        if (slice_equal(found, name))
            return value;
    return NO_SLICE;
}
