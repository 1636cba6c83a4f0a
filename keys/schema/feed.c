#include "keys/schema/feed.h"

#include "keys/schema/hlc.h"

enum {
    POSITION_BYTES = 8,
    MILLISECOND_NS = 1000000,
};

void feed_mark_put(GString *out, const struct feed_mark *mark) {
    codec_put_fixed(out, mark->position, POSITION_BYTES);
    codec_put_varint(out, mark->count);
    codec_put_varint(out, mark->bytes);
}

struct feed_mark feed_mark_take(struct cursor *cursor) {
    struct feed_mark mark;
    mark.position = cursor_fixed(cursor, POSITION_BYTES);
    mark.count = cursor_varint(cursor);
    mark.bytes = cursor_varint(cursor);
    return mark;
}

struct slice feed_mark_encode(struct arena *arena, const struct feed_mark *mark) {
    GString *out = value_begin();
    feed_mark_put(out, mark);
    return arena_take(arena, out);
}

bool feed_mark_decode(struct slice value, struct feed_mark *out, struct error *err) {
    *out = (struct feed_mark){0};
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    *out = feed_mark_take(&cursor);
    return value_close(&cursor, "a place in a feed", err);
}

struct feed_mark feed_mark_advance(struct feed_mark mark, uint64_t position, size_t value_len) {
    return (struct feed_mark){position, mark.count + 1, mark.bytes + value_len};
}

struct feed_mark feed_extend(struct feed_mark tail, uint64_t commit_ts, struct slice value) {
    return feed_mark_advance(tail, MAX(tail.position + 1, hlc_to_ms(commit_ts) * MILLISECOND_NS),
                             value.len);
}

struct slice feed_entry_key(struct arena *arena, struct slice feed_key, uint64_t position) {
    char bytes[POSITION_BYTES];
    codec_store(bytes, position, sizeof bytes);
    return arena_join(arena, feed_key, slice_at(bytes, sizeof bytes));
}

uint64_t feed_entry_position(struct slice entry_key) {
    struct cursor cursor = {.rest = slice_skip(entry_key, entry_key.len - POSITION_BYTES)};
    return cursor_fixed(&cursor, POSITION_BYTES);
}

uint64_t feed_position_ms(uint64_t position) {
    return position / MILLISECOND_NS;
}
