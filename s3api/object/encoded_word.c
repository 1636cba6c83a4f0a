#include "s3api/object/encoded_word.h"

#include "src/base/text.h"

#define OPENING "=?UTF-8?"
#define CLOSING "?="

static bool is_ascii(struct slice text) {
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] > 0x7f)
            return false;
    return true;
}

static bool is_printable(struct slice text) {
    for (const char *at = text.ptr; at < text.ptr + text.len; at = g_utf8_next_char(at))
        if (!g_unichar_isprint(g_utf8_get_char(at)))
            return false;
    return true;
}

static struct slice quote(struct arena *arena, struct slice text) {
    GString *word = g_string_new(OPENING "Q?");
    for (size_t i = 0; i < text.len; i++) {
        char letter = text.ptr[i];
        if (letter == ' ')
            g_string_append_c(word, '_');
        else if (g_ascii_isgraph(letter) && !strchr("=?_", letter))
            g_string_append_c(word, letter);
        else
            g_string_append_printf(word, "=%02X", (uint8_t)letter);
    }
    return arena_take(arena, g_string_append(word, CLOSING));
}

/* AWS chooses between the two encodings in this way, and never folds a long word. */
struct slice encoded_word_of_text(struct arena *arena, struct slice text) {
    if (is_ascii(text))
        return text;
    if (is_printable(text))
        return quote(arena, text);
    return slice_of(arena_printf(arena, OPENING "B?%s" CLOSING, base64_encode(arena, text)));
}

struct slice encoded_word_of_header(struct arena *arena, struct slice bytes) {
    if (is_ascii(bytes))
        return bytes;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < bytes.len; i++)
        g_string_append_unichar(text, (uint8_t)bytes.ptr[i]);
    return encoded_word_of_text(arena, slice_of_string(text));
}

static bool unquote(struct arena *arena, struct slice quoted, struct slice *out) {
    g_autoptr(GString) text = g_string_new(NULL);
    while (quoted.len) {
        char letter = quoted.ptr[0];
        quoted = slice_skip(quoted, 1);
        if (!g_ascii_isgraph(letter))
            return false;
        if (letter == '_') {
            letter = ' ';
        } else if (letter == '=') {
            if (!hex_decode(slice_head(quoted, 2), &letter, 1))
                return false;
            quoted = slice_skip(quoted, 2);
        }
        g_string_append_c(text, letter);
    }
    *out = arena_copy(arena, slice_of_string(text));
    return true;
}

bool encoded_word_decode(struct arena *arena, struct slice value, struct slice *out) {
    if (!slice_is_any_case(slice_head(value, strlen(OPENING)), OPENING))
        return false;
    struct slice rest = slice_skip(value, strlen(OPENING));
    struct slice encoding = slice_split(&rest, '?');
    struct slice encoded = slice_split(&rest, '?');
    if (!encoded.len || !slice_is(rest, "="))
        return false;
    bool is_decoded = slice_is_any_case(encoding, "B")
                          ? base64_decode(arena, encoded, out)
                          : slice_is_any_case(encoding, "Q") && unquote(arena, encoded, out);
    return is_decoded && slice_is_utf8(*out);
}
