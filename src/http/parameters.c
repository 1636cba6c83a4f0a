#include "src/http/parameters.h"

struct slice parameters_main_value(struct slice value) {
    return slice_trim(slice_split(&value, ';'));
}

/* Browsers do not escape a backslash. One before a quote therefore counts as an escape only if
 * another quote follows that can close the value. */
static bool is_escaped_quote(struct slice rest) {
    return slice_take_prefix(&rest, "\\\"") && rest.len && memchr(rest.ptr, '"', rest.len);
}

static bool take_quoted(struct slice *rest, GString *out) {
    while (rest->len && rest->ptr[0] != '"') {
        *rest = slice_skip(*rest, is_escaped_quote(*rest));
        g_string_append_c(out, rest->ptr[0]);
        *rest = slice_skip(*rest, 1);
    }
    return slice_take_prefix(rest, "\"") && slice_trim(slice_split(rest, ';')).len == 0;
}

static bool take_parameter(struct slice *rest, struct slice *name, GString *value) {
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] != '=' && rest->ptr[len] != ';')
        len++;
    *name = slice_trim(slice_head(*rest, len));
    *rest = slice_skip(*rest, len);
    g_string_truncate(value, 0);
    if (slice_take_prefix(rest, "="))
        *rest = slice_trim(*rest);
    if (slice_take_prefix(rest, "\""))
        return take_quoted(rest, value);
    slice_append(value, slice_trim(slice_split(rest, ';')));
    return true;
}

bool parameters_find(struct slice value, const char *name, struct arena *arena, struct slice *out) {
    *out = NO_SLICE;
    g_autoptr(GString) text = g_string_new(NULL);
    slice_split(&value, ';');
    while (value.len) {
        struct slice found;
        if (!take_parameter(&value, &found, text))
            return false;
        if (!slice_is_any_case(found, name))
            continue;
        if (out->ptr)
            return false;
        *out = arena_copy(arena, slice_of_string(text));
    }
    return true;
}
