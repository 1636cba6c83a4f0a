#include "src/base/codec.h"

void codec_store(void *out, uint64_t value, size_t width) {
    uint64_t big_endian = GUINT64_TO_BE(value);
    memcpy(out, (const char *)&big_endian + sizeof big_endian - width, width);
}

void codec_put_fixed(GString *out, uint64_t value, size_t width) {
    char bytes[sizeof value];
    codec_store(bytes, value, width);
    slice_append(out, slice_at(bytes, width));
}

void codec_put_varint(GString *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

void codec_put_bytes(GString *out, struct slice bytes) {
    codec_put_varint(out, bytes.len);
    slice_append(out, bytes);
}

struct slice cursor_raw(struct cursor *cursor, size_t len) {
    if (cursor->failed || len > cursor->rest.len) {
        cursor->failed = true;
        return NO_SLICE;
    }
    struct slice taken = slice_head(cursor->rest, len);
    cursor->rest = slice_skip(cursor->rest, len);
    return taken;
}

void cursor_copy(struct cursor *cursor, void *out, size_t len) {
    struct slice taken = cursor_raw(cursor, len);
    if (taken.len)
        memcpy(out, taken.ptr, len);
    else
        memset(out, 0, len);
}

uint64_t cursor_fixed(struct cursor *cursor, size_t width) {
    struct slice bytes = cursor_raw(cursor, width);
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (uint8_t)bytes.ptr[i];
    return value;
}

uint64_t cursor_varint(struct cursor *cursor) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor_has_more(cursor); shift += 7) {
        uint64_t byte = (uint8_t)*cursor->rest.ptr++;
        cursor->rest.len--;
        if (shift == 63 && byte > 1)
            break;
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

uint64_t cursor_at_most(struct cursor *cursor, uint64_t max) {
    uint64_t value = cursor_varint(cursor);
    if (value <= max)
        return value;
    cursor->failed = true;
    return 0;
}

struct slice cursor_bytes(struct cursor *cursor) {
    return cursor_raw(cursor, cursor_varint(cursor));
}

void cursor_text(struct cursor *cursor, char *out, size_t size) {
    size_t len = cursor_at_most(cursor, size - 1);
    cursor_copy(cursor, out, len);
    out[len] = '\0';
}

bool cursor_has_more(const struct cursor *cursor) {
    return !cursor->failed && cursor->rest.len > 0;
}

bool cursor_done(const struct cursor *cursor) {
    return !cursor->failed && cursor->rest.len == 0;
}
