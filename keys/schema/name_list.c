#include "keys/schema/name_list.h"

bool name_list_next(struct slice *list, struct slice *name) {
    if (!list->len)
        return false;
    struct cursor cursor = {.rest = *list};
    *name = cursor_bytes(&cursor);
    if (!cursor.failed)
        *list = cursor.rest;
    return !cursor.failed;
}

size_t name_list_count(struct slice list) {
    size_t count = 0;
    for (struct slice name; name_list_next(&list, &name);)
        count++;
    return count;
}

bool name_list_has(struct slice list, struct slice name) {
    for (struct slice other; name_list_next(&list, &other);)
        if (slice_equal(other, name))
            return true;
    return false;
}

struct slice name_list_set(struct arena *arena, struct slice list, struct slice name, bool is_in) {
    GString *out = g_string_new(NULL);
    bool is_due = is_in;
    for (struct slice other; name_list_next(&list, &other);) {
        int order = slice_compare(other, name);
        if (is_due && order >= 0) {
            codec_put_bytes(out, name);
            is_due = false;
        }
        if (order)
            codec_put_bytes(out, other);
    }
    if (is_due)
        codec_put_bytes(out, name);
    return arena_take(arena, out);
}

struct slice name_list_take(struct cursor *cursor) {
    struct slice list = cursor_bytes(cursor);
    struct slice rest = list;
    struct slice last = NO_SLICE;
    for (struct slice name; name_list_next(&rest, &name); last = name)
        cursor->failed |= slice_compare(last, name) >= 0;
    cursor->failed |= rest.len > 0;
    return list;
}
