#include "keys/records/backlog_record.h"

#include "keys/schema/value.h"

bool backlog_takes(const struct manifest *manifest, bool takes_everything) {
    if (takes_everything)
        return manifest->size &&
               (manifest->body == BODY_CHUNKS || manifest->body == BODY_MULTIPART);
    return manifest->size >= REPACK_BYTES_MIN &&
           manifest->attributes.encryption.kind == ENCRYPTION_NONE;
}

/* The key is the upload's scope, with the time put in after the bucket's scope. */
struct slice backlog_key(struct arena *arena, struct slice object_scope,
                         const struct manifest *manifest) {
    struct slice scope = scope_upload(arena, object_scope, manifest->upload);
    struct slice rest = scope_rest(arena, scope, SCOPE_BUCKET);
    GString *key = g_string_new(NULL);
    slice_append(key, family_prefix(FAMILY_BACKLOG));
    slice_append(key, slice_head(scope, scope.len - rest.len));
    codec_put_fixed(key, manifest->modified_ms, 8);
    slice_append(key, rest);
    return arena_take(arena, key);
}

bool backlog_key_parse(struct arena *arena, struct slice key, struct backlog_name *out,
                       struct error *err) {
    struct slice scope = key_scope(FAMILY_BACKLOG, key);
    struct cursor cursor = {.rest = scope_rest(arena, scope, SCOPE_BUCKET)};
    out->bucket_scope = slice_head(scope, scope.len - cursor.rest.len);
    out->modified_ms = cursor_fixed(&cursor, 8);
    out->upload_scope = arena_join(arena, out->bucket_scope, cursor.rest);
    struct scope parsed = scope_parse(arena, out->upload_scope);
    out->generation = parsed.generation;
    return (!cursor.failed && parsed.depth == SCOPE_UPLOAD) ||
           error_set(err, ERR_CORRUPT, "a key of repack's backlog is damaged");
}

struct slice backlog_encode(struct arena *arena, const struct backlog_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->size);
    codec_put_varint(out, record->examined_bytes);
    return arena_take(arena, out);
}

bool backlog_decode(struct slice value, struct backlog_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->size = cursor_varint(&cursor);
    out->examined_bytes = cursor_at_most(&cursor, out->size);
    return value_close(&cursor, "a row of repack's backlog", err);
}
