#include "keys/records/hold_record.h"

struct slice holds_encode(struct arena *arena, const struct holds *holds) {
    GString *out = value_begin();
    codec_put_varint(out, holds->count);
    for (size_t i = 0; i < holds->count; i++) {
        codec_put_fixed(out, holds->list[i].id, 8);
        codec_put_fixed(out, holds->list[i].since_ts, 8);
        codec_put_fixed(out, holds->list[i].until_ts, 8);
    }
    return arena_take(arena, out);
}

bool holds_decode(struct slice value, uint64_t now_ts, struct holds *out, struct error *err) {
    out->count = 0;
    out->expired = 0;
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    for (size_t left = cursor_at_most(&cursor, HOLDS_MAX); left > 0; left--) {
        struct hold hold;
        hold.id = cursor_fixed(&cursor, 8);
        hold.since_ts = cursor_fixed(&cursor, 8);
        hold.until_ts = cursor_fixed(&cursor, 8);
        if (hold.until_ts > now_ts)
            out->list[out->count++] = hold;
        else
            out->expired++;
    }
    return value_close(&cursor, "the list of backups' holds", err);
}

uint64_t holds_boundary(const struct holds *holds) {
    uint64_t boundary_ts = UINT64_MAX;
    for (size_t i = 0; i < holds->count; i++)
        boundary_ts = MIN(boundary_ts, holds->list[i].since_ts);
    return boundary_ts;
}
