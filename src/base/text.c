#include "src/base/text.h"

#include <openssl/evp.h>

void decimal_write(uint64_t number, size_t len, char *out) {
    for (; len; number /= 10)
        out[--len] = (char)('0' + number % 10);
}

void hex_write(const void *bytes, size_t len, char *out) {
    static const char digits[] = "0123456789abcdef";
    const uint8_t *in = bytes;
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = digits[in[i] >> 4];
        out[2 * i + 1] = digits[in[i] & 15];
    }
    out[2 * len] = '\0';
}

const char *hex_encode(struct arena *arena, struct slice bytes) {
    char *text = arena_alloc(arena, 2 * bytes.len + 1);
    hex_write(bytes.ptr, bytes.len, text);
    return text;
}

bool hex_decode(struct slice text, void *out, size_t len) {
    if (text.len != 2 * len)
        return false;
    for (size_t i = 0; i < len; i++) {
        int high = g_ascii_xdigit_value(text.ptr[2 * i]);
        int low = g_ascii_xdigit_value(text.ptr[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        ((uint8_t *)out)[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

const char *base64_encode(struct arena *arena, struct slice bytes) {
    char *text = arena_alloc(arena, (bytes.len + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((uint8_t *)text, (const uint8_t *)bytes.ptr, (int)bytes.len);
    return text;
}

bool base64_decode(struct arena *arena, struct slice text, struct slice *out) {
    if (text.len == 0 || text.len % 4 != 0)
        return false;
    uint8_t *bytes = arena_alloc(arena, text.len);
    int len = EVP_DecodeBlock(bytes, (const uint8_t *)text.ptr, (int)text.len);
    if (len < 3)
        return false;
    /* OpenSSL counts padding as output and accepts it anywhere, so encode again to compare. */
    int padding = (text.ptr[text.len - 1] == '=') + (text.ptr[text.len - 2] == '=');
    *out = slice_at(bytes, (size_t)(len - padding));
    return slice_is(text, base64_encode(arena, *out));
}

void uri_append_escaped(GString *out, struct slice bytes, const char *keep) {
    /* GLib takes a NUL for one of the characters to keep, so NULs are escaped here. */
    while (bytes.ptr) {
        struct slice run = slice_split(&bytes, '\0');
        g_autofree char *escaped = g_uri_escape_bytes((const uint8_t *)run.ptr, run.len, keep);
        g_string_append(out, escaped);
        if (bytes.ptr)
            g_string_append(out, "%00");
    }
}

bool uri_unescape(struct arena *arena, struct slice text, struct slice *out) {
    g_autoptr(GBytes) bytes =
        g_uri_unescape_bytes(text.len ? text.ptr : "", (gssize)text.len, NULL, NULL);
    if (!bytes)
        return false;
    *out = arena_copy(arena, slice_at(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
    return true;
}

bool uri_unescape_plus(struct arena *arena, struct slice text, struct slice *out) {
    struct slice spaced = arena_copy(arena, text);
    g_strdelimit((char *)spaced.ptr, "+", ' ');
    return uri_unescape(arena, spaced, out);
}
