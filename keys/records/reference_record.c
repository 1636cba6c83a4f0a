#include "keys/records/reference_record.h"

uint64_t run_size(const struct run *run) {
    uint64_t size = 0;
    for (size_t i = 0; i < run->count; i++)
        size += run->chunks[i].size;
    return size;
}

struct slice run_encode(struct arena *arena, const struct run *run) {
    GString *out = value_begin();
    codec_put_varint(out, run->count);
    for (size_t i = 0; i < run->count; i++) {
        slice_append(out, sha256_slice(&run->chunks[i].sha));
        codec_put_varint(out, run->chunks[i].size);
        codec_put_varint(out, run->chunks[i].encoding);
    }
    codec_put_varint(out, run->holder_count);
    for (size_t i = 0; i < run->holder_count; i++)
        codec_put_fixed(out, run->holders[i], 8);
    return arena_take(arena, out);
}

bool run_decode(struct slice value, struct run *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->count = cursor_at_most(&cursor, RUN_CHUNKS_MAX);
    for (size_t i = 0; i < out->count; i++) {
        struct chunkref *chunk = &out->chunks[i];
        cursor_copy(&cursor, chunk->sha.bytes, sizeof chunk->sha.bytes);
        chunk->size = (uint32_t)cursor_at_most(&cursor, UINT32_MAX);
        chunk->encoding = cursor_at_most(&cursor, ENCODING_ZSTD_SIV);
    }
    out->holder_count = cursor_at_most(&cursor, RUN_HOLDERS_MAX);
    for (size_t i = 0; i < out->holder_count; i++)
        out->holders[i] = cursor_fixed(&cursor, 8);
    return value_close(&cursor, "a chunkref", err);
}

struct slice sealed_inline_encode(struct arena *arena, struct sealed payload) {
    GString *out = value_begin();
    codec_put_varint(out, payload.encoding);
    codec_put_bytes(out, payload.bytes);
    return arena_take(arena, out);
}

bool sealed_inline_decode(struct slice value, struct sealed *payload, struct error *err) {
    struct cursor cursor = value_open(value);
    payload->encoding = cursor_at_most(&cursor, ENCODING_ZSTD_SIV);
    payload->bytes = cursor_bytes(&cursor);
    return value_close(&cursor, "an inline payload", err);
}

struct slice inline_encode(struct arena *arena, struct slice payload) {
    return sealed_inline_encode(arena, (struct sealed){ENCODING_PLAIN, payload});
}

bool inline_decode(struct slice value, struct slice *payload, struct error *err) {
    struct cursor cursor = value_open(value);
    cursor_at_most(&cursor, ENCODING_PLAIN);
    *payload = cursor_bytes(&cursor);
    return value_close(&cursor, "an inline payload", err);
}

/* These numbers are stored. */
enum {
    HOME_HAS_STACK = 1,
    HOME_HAS_SKETCH = 2,
};

static void put_home(GString *out, const struct chunk_home *home) {
    bool has_sketch = home->sketch_keys[0] != 0;
    codec_put_varint(out, (home->stack ? HOME_HAS_STACK : 0) | (has_sketch ? HOME_HAS_SKETCH : 0));
    if (home->stack)
        codec_put_fixed(out, home->stack, 8);
    if (!has_sketch)
        return;
    codec_put_varint(out, home->generation);
    for (size_t i = 0; i < SKETCH_KEYS; i++)
        codec_put_fixed(out, home->sketch_keys[i], SKETCH_KEY_BYTES);
}

static struct chunk_home take_home(struct cursor *cursor) {
    struct chunk_home home = {.is_examined = true};
    uint64_t flags = cursor_at_most(cursor, HOME_HAS_STACK | HOME_HAS_SKETCH);
    if (flags & HOME_HAS_STACK)
        home.stack = cursor_fixed(cursor, 8);
    if (!(flags & HOME_HAS_SKETCH))
        return home;
    home.generation = cursor_varint(cursor);
    for (size_t i = 0; i < SKETCH_KEYS; i++)
        home.sketch_keys[i] = cursor_fixed(cursor, SKETCH_KEY_BYTES);
    return home;
}

struct slice chunk_home_encode(struct arena *arena, const struct chunk_home *home) {
    GString *out = value_begin();
    put_home(out, home);
    return arena_take(arena, out);
}

bool chunk_home_decode(struct slice value, struct chunk_home *out, struct error *err) {
    struct cursor cursor = value_open(value);
    *out = take_home(&cursor);
    return value_close(&cursor, "a chunk's home", err);
}

struct slice count_record_encode(struct arena *arena, const struct count_record *record) {
    GString *out = value_begin();
    codec_put_varint(out, record->count);
    codec_put_varint(out, record->queued_ts);
    if (record->home.is_examined)
        put_home(out, &record->home);
    return arena_take(arena, out);
}

bool count_record_decode(struct slice value, struct count_record *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->count = cursor_varint(&cursor);
    out->queued_ts = cursor_varint(&cursor);
    out->home = cursor_has_more(&cursor) ? take_home(&cursor) : (struct chunk_home){0};
    return value_close(&cursor, "a reference count", err);
}

bool count_record_has_stack(struct slice value) {
    struct count_record record;
    struct error ignored;
    return value.ptr && count_record_decode(value, &record, &ignored) && record.home.stack;
}

struct slice marker_encode(struct arena *arena, const struct marker *marker) {
    GString *out = value_begin();
    codec_put_varint(out, marker->state);
    codec_put_varint(out, marker->refreshed_ts);
    return arena_take(arena, out);
}

bool marker_decode(struct slice value, struct marker *out, struct error *err) {
    struct cursor cursor = value_open(value);
    out->state = cursor_at_most(&cursor, MARKER_PRUNING);
    out->refreshed_ts = cursor_varint(&cursor);
    return value_close(&cursor, "a marker", err);
}
