#include "keys/schema/user_id.h"

#include "src/base/codec.h"

#include <inttypes.h>

struct slice user_id_make(struct arena *arena, struct slice name, uint64_t serial) {
    return serial ? slice_of(arena_printf(arena, "%.*s#%" PRIu64, SLICE_ARGS(name), serial)) : name;
}

struct slice user_id_name(struct slice id) {
    return id.len ? slice_split(&id, '#') : id;
}

bool serial_is_meant(uint64_t serial, uint64_t last_serial, struct slice barred) {
    for (struct cursor cursor = {.rest = barred}; cursor_has_more(&cursor);)
        if (cursor_varint(&cursor) == serial)
            return false;
    return serial <= last_serial;
}
