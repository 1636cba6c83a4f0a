#include "src/pack/index_rows.h"

struct slice totals_encode(struct arena *arena, const struct index_totals *totals) {
    struct counters counters = {{totals->checkpoint_pack, totals->checkpoint_offset, totals->chunks,
                                 totals->stored_bytes, totals->newest_ts, totals->packs_id}};
    return counters_encode(arena, &counters);
}

bool totals_decode(struct slice value, struct index_totals *out, struct error *err) {
    struct counters counters;
    if (!counters_decode(value, &counters, err))
        return false;
    const uint64_t *fields = counters.fields;
    *out = (struct index_totals){(uint32_t)fields[0], (uint32_t)fields[1], fields[2],
                                 fields[3],           fields[4],           fields[5]};
    return true;
}

struct slice seen_key(struct arena *arena, uint32_t pack) {
    char number[4];
    codec_store(number, pack, sizeof number);
    return key_of(arena, FAMILY_PACK, slice_at(number, sizeof number));
}

struct slice indexed_chunk_key(struct arena *arena, const struct sha256 *sha) {
    return key_of(arena, FAMILY_CHUNK_INDEX, sha256_slice(sha));
}

struct slice indexed_chunk_encode(struct arena *arena, const struct indexed_chunk *row) {
    GString *out = value_begin();
    codec_put_varint(out, row->pack_range.pack);
    codec_put_varint(out, row->pack_range.offset);
    codec_put_varint(out, row->pack_range.length);
    codec_put_fixed(out, row->written_at_ts, 8);
    codec_put_varint(out, row->is_damaged);
    return arena_take(arena, out);
}

bool indexed_chunk_decode(struct slice key, struct slice value, struct indexed_chunk *out,
                          struct error *err) {
    *out = (struct indexed_chunk){0};
    struct cursor name = {.rest = key_scope(FAMILY_CHUNK_INDEX, key)};
    cursor_copy(&name, out->sha.bytes, sizeof out->sha.bytes);
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    out->pack_range.pack = (uint32_t)cursor_at_most(&cursor, UINT32_MAX);
    out->pack_range.offset = (uint32_t)cursor_at_most(&cursor, UINT32_MAX);
    out->pack_range.length =
        (uint32_t)cursor_at_most(&cursor, RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX);
    out->written_at_ts = cursor_fixed(&cursor, 8);
    out->is_damaged = cursor_at_most(&cursor, 1);
    cursor.failed |= !cursor_done(&name);
    return value_close(&cursor, "a row of the chunk index", err);
}

struct slice pack_range_key(struct arena *arena, uint32_t pack, uint32_t offset) {
    char place[8];
    codec_store(place, pack, 4);
    codec_store(place + 4, offset, 4);
    return key_of(arena, FAMILY_PACK_RANGE, slice_at(place, sizeof place));
}

struct slice pack_range_encode(struct arena *arena, const struct indexed_chunk *row) {
    GString *out = value_begin();
    codec_put_varint(out, row->pack_range.length);
    slice_append(out, sha256_slice(&row->sha));
    return arena_take(arena, out);
}

bool pack_range_decode(struct slice key, struct slice value, struct pack_range *pack_range,
                       struct sha256 *sha) {
    struct cursor place = {.rest = key_scope(FAMILY_PACK_RANGE, key)};
    pack_range->pack = (uint32_t)cursor_fixed(&place, 4);
    pack_range->offset = (uint32_t)cursor_fixed(&place, 4);
    struct cursor cursor = value_open(value);
    pack_range->length = (uint32_t)cursor_at_most(&cursor, RECORD_HEADER_SIZE + RECORD_PAYLOAD_MAX);
    cursor_copy(&cursor, sha->bytes, sizeof sha->bytes);
    return cursor_done(&place) && cursor_done(&cursor);
}

struct slice mirror_row_key(struct arena *arena, uint32_t pack) {
    GString *out = g_string_new(NULL);
    slice_append(out, MIRROR_ROW_PREFIX);
    codec_put_fixed(out, pack, 4);
    return arena_take(arena, out);
}

struct slice mirror_row_encode(struct arena *arena, const struct mirror_row *row) {
    GString *out = value_begin();
    codec_put_varint(out, row->count);
    for (size_t i = 0; i < row->count; i++) {
        codec_put_fixed(out, row->mirrors[i].drive, 8);
        codec_put_varint(out, row->mirrors[i].is_known);
        codec_put_varint(out, row->mirrors[i].is_whole);
        codec_put_varint(out, row->mirrors[i].is_behind);
    }
    return arena_take(arena, out);
}

bool mirror_row_decode(struct slice key, struct slice value, struct mirror_row *out,
                       struct error *err) {
    struct cursor name = {.rest = slice_skip(key, MIRROR_ROW_PREFIX.len)};
    struct cursor cursor = value_open(value);
    out->pack = (uint32_t)cursor_fixed(&name, 4);
    out->count = cursor_at_most(&cursor, DRIVE_SLOTS);
    for (size_t i = 0; i < out->count && !cursor.failed; i++) {
        out->mirrors[i].drive = cursor_fixed(&cursor, 8);
        out->mirrors[i].is_known = cursor_at_most(&cursor, 1);
        out->mirrors[i].is_whole = cursor_at_most(&cursor, 1);
        out->mirrors[i].is_behind = cursor_at_most(&cursor, 1);
    }
    cursor.failed |= !cursor_done(&name);
    return value_close(&cursor, "the row of a pack's mirrors", err);
}
