#include "keys/records/bucket_record.h"

struct slice bucket_record_encode(struct arena *arena, const struct bucket_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->generation);
    codec_put_varint(out, record->created_ms);
    codec_put_bytes(out, record->owner);
    codec_put_bytes(out, record->location);
    codec_put_bytes(out, record->acl);
    codec_put_varint(out, record->ownership);
    codec_put_varint(out, record->public_block);
    codec_put_varint(out, record->documents);
    codec_put_varint(out, record->versioning);
    codec_put_varint(out, record->has_lock);
    codec_put_varint(out, record->retention.mode);
    codec_put_varint(out, record->retention.days);
    codec_put_varint(out, record->retention.years);
    codec_put_varint(out, record->encryption);
    if (record->quota_bytes || record->has_share) {
        codec_put_varint(out, record->quota_bytes);
        codec_put_varint(out, record->has_share);
    }
    return arena_take(arena, out);
}

bool bucket_record_decode(struct slice value, struct bucket_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->generation = cursor_varint(&cursor);
    out->created_ms = cursor_varint(&cursor);
    out->owner = cursor_bytes(&cursor);
    out->location = cursor_bytes(&cursor);
    out->acl = cursor_bytes(&cursor);
    out->ownership = cursor_at_most(&cursor, OWNERSHIP_ENFORCED);
    out->public_block = (unsigned)cursor_at_most(&cursor, 2 * RESTRICT_PUBLIC_BUCKETS - 1);
    out->documents = (unsigned)cursor_at_most(&cursor, (1 << DOCUMENT_KINDS) - 1);
    out->versioning = cursor_at_most(&cursor, VERSIONING_SUSPENDED);
    out->has_lock = cursor_at_most(&cursor, 1);
    out->retention.mode = cursor_at_most(&cursor, LOCK_COMPLIANCE);
    out->retention.days = cursor_varint(&cursor);
    out->retention.years = cursor_varint(&cursor);
    out->encryption = cursor_at_most(&cursor, ENCRYPTION_MASTER);
    bool has_quota = cursor_has_more(&cursor);
    out->quota_bytes = has_quota ? cursor_varint(&cursor) : 0;
    out->has_share = has_quota && cursor_at_most(&cursor, 1);
    return value_close(&cursor, "a bucket's record", err);
}
