#include "keys/records/remote/replica_wire.h"

#include "keys/schema/value.h"
#include "src/base/text.h"

/* The end of the year 9999. */
#define MODIFIED_MS_MAX UINT64_C(253402300799999)

enum {
    MD5_PARTS_MAX = 10000
};

static void put_id(GString *out, const struct version_id *id) {
    codec_put_varint(out, id->sequence);
    codec_put_varint(out, id->nonce);
    codec_put_bytes(out, slice_of(id->foreign));
}

static void take_id(struct cursor *cursor, struct version_id *out) {
    *out = (struct version_id){.sequence = cursor_at_most(cursor, VERSION_SEQUENCE_MAX)};
    out->nonce = cursor_varint(cursor);
    struct slice foreign = cursor_bytes(cursor);
    if (!foreign.len)
        return;
    struct version_id checked;
    cursor->failed |= !out->nonce || !version_id_adopt(foreign, out->sequence, &checked) ||
                      !slice_is(foreign, checked.foreign);
    if (!cursor->failed)
        memcpy(out->foreign, foreign.ptr, foreign.len);
}

const char *replica_version_format(struct arena *arena, const struct replica_version *version) {
    GString *out = value_begin();
    put_id(out, &version->id);
    codec_put_varint(out, version->modified_ms);
    codec_put_varint(out, version->size);
    slice_append(out, slice_at(version->md5.bytes, checksum_size(CHECKSUM_MD5)));
    codec_put_varint(out, version->md5_parts);
    if (version->lists_ms)
        codec_put_varint(out, 1);
    return base64_encode(arena, arena_take(arena, out));
}

bool replica_version_parse(struct slice text, struct arena *arena, struct replica_version *out,
                           struct error *err) {
    struct slice bytes;
    struct cursor cursor =
        value_open(text.len && base64_decode(arena, text, &bytes) ? bytes : NO_SLICE);
    *out = (struct replica_version){.md5.kind = CHECKSUM_MD5};
    take_id(&cursor, &out->id);
    out->modified_ms = cursor_at_most(&cursor, MODIFIED_MS_MAX);
    out->size = cursor_at_most(&cursor, REPLICA_BYTES_MAX);
    cursor_copy(&cursor, out->md5.bytes, checksum_size(CHECKSUM_MD5));
    out->md5_parts = (uint16_t)cursor_at_most(&cursor, MD5_PARTS_MAX);
    out->lists_ms = cursor_has_more(&cursor) && cursor_at_most(&cursor, 1);
    return cursor_done(&cursor) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         REPLICA_VERSION_HEADER " is missing or malformed.");
}

void wire_piece_put(GString *out, const struct wire_piece *piece) {
    size_t start = out->len;
    codec_put_fixed(out, 0, PIECE_LENGTH_BYTES);
    codec_put_varint(out, piece->kind);
    if (piece->kind == PIECE_BASE) {
        put_id(out, &piece->base_id);
    } else {
        codec_put_varint(out, piece->size);
        slice_append(out, sha256_slice(&piece->sha));
    }
    if (piece->kind == PIECE_COPY) {
        codec_put_varint(out, piece->base);
        codec_put_varint(out, piece->offset);
    } else {
        slice_append(out, piece->bytes);
    }
    codec_store(out->str + start, out->len - start - PIECE_LENGTH_BYTES, PIECE_LENGTH_BYTES);
}

size_t wire_piece_span(struct slice bytes) {
    return PIECE_LENGTH_BYTES + cursor_fixed(&(struct cursor){.rest = bytes}, PIECE_LENGTH_BYTES);
}

bool wire_piece_decode(struct slice bytes, struct wire_piece *out, struct error *err) {
    struct cursor cursor = {.rest = slice_skip(bytes, PIECE_LENGTH_BYTES)};
    *out = (struct wire_piece){.kind = cursor_at_most(&cursor, PIECE_BASE)};
    if (out->kind == PIECE_BASE) {
        take_id(&cursor, &out->base_id);
    } else {
        out->size = cursor_at_most(&cursor, PIECE_BYTES_MAX);
        cursor_copy(&cursor, out->sha.bytes, sizeof out->sha.bytes);
        cursor.failed |= out->size == 0;
    }
    if (out->kind == PIECE_COPY) {
        out->base = cursor_at_most(&cursor, REPLICA_BASES_MAX - 1);
        out->offset = cursor_at_most(&cursor, REPLICA_BYTES_MAX);
    } else {
        out->bytes = cursor_raw(&cursor, cursor.rest.len);
        cursor.failed |= out->bytes.len == 0;
    }
    cursor.failed |= out->kind == PIECE_PLAIN && out->bytes.len != out->size;
    cursor.failed |= out->kind == PIECE_BASE && out->bytes.len > REPLICA_KEY_BYTES_MAX;
    return (cursor_done(&cursor) && wire_piece_span(bytes) == bytes.len) ||
           error_explain(err, ERR_INVALID_REQUEST, "A piece of the replica is malformed.");
}
