#include "keys/schema/value.h"

enum {
    VALUE_FORMAT = 1
};

GString *value_begin(void) {
    GString *out = g_string_sized_new(120);
    codec_put_fixed(out, VALUE_FORMAT, 1);
    return out;
}

struct cursor value_open(struct slice value) {
    struct cursor cursor = {.rest = value};
    cursor.failed = cursor_fixed(&cursor, 1) != VALUE_FORMAT;
    return cursor;
}

bool value_close(const struct cursor *cursor, const char *what, struct error *err) {
    if (!cursor_done(cursor))
        return error_set(err, ERR_CORRUPT, "%s is missing, damaged or of a newer format", what);
    return true;
}

struct slice counters_encode(struct arena *arena, const struct counters *counters) {
    size_t used = COUNTERS_MAX;
    while (used && counters->fields[used - 1] == 0)
        used--;
    GString *out = value_begin();
    for (size_t i = 0; i < used; i++)
        codec_put_fixed(out, counters->fields[i], 8);
    return arena_take(arena, out);
}

bool counters_decode(struct slice value, struct counters *out, struct error *err) {
    *out = (struct counters){0};
    if (!value.ptr)
        return true;
    struct cursor cursor = value_open(value);
    for (size_t i = 0; i < COUNTERS_MAX && cursor.rest.len; i++)
        out->fields[i] = cursor_fixed(&cursor, 8);
    return value_close(&cursor, "a row of counters", err);
}

struct slice number_encode(struct arena *arena, uint64_t number) {
    return counters_encode(arena, &(struct counters){{number}});
}

bool number_decode(struct slice value, uint64_t *out, struct error *err) {
    struct counters counters;
    if (!counters_decode(value, &counters, err))
        return false;
    *out = counters.fields[0];
    return true;
}
