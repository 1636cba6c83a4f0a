#include "keys/records/object_record.h"

enum {
    LAYOUT_ENTRY_SIZE = 2 + 8 + 8
};

static void put_digest(GString *out, const struct checksum *checksum) {
    codec_put_varint(out, checksum->kind);
    slice_append(out, checksum_slice(checksum));
}

static void take_digest(struct cursor *cursor, struct checksum *checksum) {
    uint64_t kind = cursor_varint(cursor);
    cursor->failed |= kind >= CHECKSUM_KINDS && kind != CHECKSUM_SEALED_MD5;
    *checksum = (struct checksum){.kind = cursor->failed ? CHECKSUM_NONE : kind};
    cursor_copy(cursor, checksum->bytes, checksum_size(checksum->kind));
}

static void put_checksum(GString *out, const struct checksum *checksum, uint16_t parts) {
    put_digest(out, checksum);
    codec_put_varint(out, parts);
}

static void take_checksum(struct cursor *cursor, struct checksum *checksum, uint16_t *parts) {
    take_digest(cursor, checksum);
    *parts = (uint16_t)cursor_at_most(cursor, UINT16_MAX);
}

static void put_fingerprint(GString *out, const struct fingerprint *fingerprint) {
    put_checksum(out, &fingerprint->md5, fingerprint->md5_parts);
    put_checksum(out, &fingerprint->checksum, fingerprint->checksum_parts);
}

static void take_fingerprint(struct cursor *cursor, struct fingerprint *out) {
    take_checksum(cursor, &out->md5, &out->md5_parts);
    take_checksum(cursor, &out->checksum, &out->checksum_parts);
    cursor->failed |= out->checksum.kind == CHECKSUM_SEALED_MD5;
}

struct slice manifest_encode(struct arena *arena, const struct manifest *manifest) {
    GString *out = value_begin();
    codec_put_varint(out, manifest->size);
    codec_put_varint(out, manifest->modified_ms);
    put_fingerprint(out, &manifest->fingerprint);
    codec_put_varint(out, manifest->body);
    slice_append(out, slice_at(manifest->upload.bytes, sizeof manifest->upload.bytes));
    codec_put_varint(out, manifest->version.sequence);
    codec_put_varint(out, manifest->version.nonce);
    attributes_put(out, &manifest->attributes);
    bool is_marked = manifest->provenance || manifest->receipts.len || manifest->features.len ||
                     manifest->lists_ms;
    if (manifest->version.foreign[0] || is_marked)
        codec_put_bytes(out, slice_of(manifest->version.foreign));
    if (is_marked) {
        codec_put_varint(out, manifest->provenance);
        codec_put_bytes(out, manifest->receipts);
        codec_put_bytes(out, manifest->features);
        codec_put_varint(out, manifest->lists_ms);
        codec_put_varint(out, manifest->arrived_ms);
    }
    return arena_take(arena, out);
}

bool manifest_decode(struct slice value, struct manifest *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->size = cursor_varint(&cursor);
    out->modified_ms = cursor_varint(&cursor);
    take_fingerprint(&cursor, &out->fingerprint);
    out->body = cursor_at_most(&cursor, BODY_DELETE_MARKER);
    cursor_copy(&cursor, out->upload.bytes, sizeof out->upload.bytes);
    out->version.sequence = cursor_varint(&cursor);
    out->version.nonce = cursor_varint(&cursor);
    attributes_take(&cursor, &out->attributes);
    out->version.foreign[0] = '\0';
    if (cursor_has_more(&cursor)) {
        cursor_text(&cursor, out->version.foreign, sizeof out->version.foreign);
        size_t len = strlen(out->version.foreign);
        cursor.failed |= len < FOREIGN_ID_BYTES_MIN && (len || !cursor_has_more(&cursor));
    }
    bool is_marked = cursor_has_more(&cursor);
    out->provenance = is_marked ? cursor_at_most(&cursor, PROVENANCE_LIFECYCLE) : PROVENANCE_CLIENT;
    out->receipts = is_marked ? cursor_bytes(&cursor) : NO_SLICE;
    out->features = is_marked ? cursor_bytes(&cursor) : NO_SLICE;
    out->lists_ms = is_marked && cursor_at_most(&cursor, 1);
    out->arrived_ms = is_marked ? cursor_varint(&cursor) : 0;
    return value_close(&cursor, "a manifest", err);
}

struct slice upload_record_encode(struct arena *arena, const struct upload_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->initiated_ms);
    codec_put_varint(out, record->checksum_kind);
    codec_put_varint(out, record->composite);
    codec_put_bytes(out, record->initiator);
    attributes_put(out, &record->attributes);
    return arena_take(arena, out);
}

bool upload_record_decode(struct slice value, struct upload_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->initiated_ms = cursor_varint(&cursor);
    out->checksum_kind = cursor_at_most(&cursor, CHECKSUM_KINDS - 1);
    out->composite = cursor_at_most(&cursor, 1);
    out->initiator = cursor_bytes(&cursor);
    attributes_take(&cursor, &out->attributes);
    return value_close(&cursor, "an upload's record", err);
}

struct slice part_record_encode(struct arena *arena, const struct part_record *record) {
    GString *out = value_begin();
    codec_put_fixed(out, record->attempt, 8);
    codec_put_varint(out, record->size);
    codec_put_varint(out, record->modified_ms);
    put_fingerprint(out, &record->fingerprint);
    if (record->fallback.kind)
        put_digest(out, &record->fallback);
    return arena_take(arena, out);
}

bool part_record_decode(struct slice value, struct part_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->attempt = cursor_fixed(&cursor, 8);
    out->size = cursor_varint(&cursor);
    out->modified_ms = cursor_varint(&cursor);
    take_fingerprint(&cursor, &out->fingerprint);
    out->fallback = (struct checksum){0};
    if (cursor_has_more(&cursor)) {
        take_digest(&cursor, &out->fallback);
        cursor.failed |= !checksum_is_crc(out->fallback.kind);
    }
    return value_close(&cursor, "a part's record", err);
}

struct slice layout_encode(struct arena *arena, const struct layout_part *parts, size_t count) {
    GString *out = value_begin();
    codec_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        codec_put_fixed(out, parts[i].number, 2);
        codec_put_fixed(out, parts[i].attempt, 8);
        codec_put_fixed(out, parts[i].end, 8);
    }
    return arena_take(arena, out);
}

bool layout_decode(struct slice value, struct layout *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->count = cursor_at_most(&cursor, UINT16_MAX);
    out->entries = cursor_raw(&cursor, out->count * LAYOUT_ENTRY_SIZE);
    cursor.failed |= out->count == 0;
    return value_close(&cursor, "an object's layout", err);
}

struct layout_part layout_at(const struct layout *layout, size_t index) {
    struct layout_part part = {0};
    struct cursor cursor = {.rest = layout->entries};
    if (index > 0) {
        /* A part's start is not stored: it is the previous entry's last field, `end`. */
        cursor_raw(&cursor, index * LAYOUT_ENTRY_SIZE - 8);
        part.start = cursor_fixed(&cursor, 8);
    }
    part.number = (uint16_t)cursor_fixed(&cursor, 2);
    part.attempt = cursor_fixed(&cursor, 8);
    part.end = cursor_fixed(&cursor, 8);
    return part;
}

/* Returns the first part whose number and end are at least those given, or else the last part. */
static struct layout_part lower_bound(const struct layout *layout, uint16_t number, uint64_t end) {
    size_t low = 0;
    size_t high = layout->count - 1;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        struct layout_part part = layout_at(layout, middle);
        if (part.number >= number && part.end >= end)
            high = middle;
        else
            low = middle + 1;
    }
    return layout_at(layout, low);
}

struct layout_part layout_find_offset(const struct layout *layout, uint64_t offset) {
    return lower_bound(layout, 0, offset + 1);
}

bool layout_has_number(const struct layout *layout, uint16_t number) {
    return lower_bound(layout, number, 0).number == number;
}
