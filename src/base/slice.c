#include "src/base/slice.h"

bool slice_is_any_case(struct slice slice, const char *text) {
    return slice.ptr && slice.len == strlen(text) &&
           g_ascii_strncasecmp(slice.ptr, text, slice.len) == 0;
}

bool slice_starts_with(struct slice slice, struct slice prefix) {
    return slice_equal(slice_head(slice, prefix.len), prefix);
}

bool slice_take_prefix(struct slice *slice, const char *prefix) {
    if (!slice_starts_with(*slice, slice_of(prefix)))
        return false;
    *slice = slice_skip(*slice, strlen(prefix));
    return true;
}

struct slice slice_split(struct slice *rest, char separator) {
    struct slice whole = *rest;
    const char *found = whole.len ? memchr(whole.ptr, separator, whole.len) : NULL;
    if (!found) {
        *rest = NO_SLICE;
        return whole;
    }
    size_t len = (size_t)(found - whole.ptr);
    *rest = slice_skip(whole, len + 1);
    return slice_head(whole, len);
}

struct slice slice_trim(struct slice slice) {
    while (slice.len && g_ascii_isspace(slice.ptr[0]))
        slice = slice_skip(slice, 1);
    while (slice.len && g_ascii_isspace(slice.ptr[slice.len - 1]))
        slice.len--;
    return slice;
}

bool slice_is_utf8(struct slice slice) {
    while (slice.ptr) {
        struct slice run = slice_split(&slice, '\0');
        if (!g_utf8_validate_len(run.ptr, run.len, NULL))
            return false;
    }
    return true;
}

bool slice_to_number(struct slice slice, unsigned base, uint64_t *out) {
    char text[32] = "";
    if (slice.len == 0 || slice.len >= sizeof text || memchr(slice.ptr, '\0', slice.len))
        return false;
    memcpy(text, slice.ptr, slice.len);
    return g_ascii_string_to_unsigned(text, base, 0, UINT64_MAX, out, NULL);
}
