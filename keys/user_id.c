#include "keys/user_id.h"

#include <inttypes.h>

struct slice user_id_make(struct arena *arena, struct slice name, uint64_t serial) {
    return serial ? slice_of(arena_printf(arena, "%.*s#%" PRIu64, SLICE_ARGS(name), serial)) : name;
}

struct slice user_id_name(struct slice id) {
    return id.len ? slice_split(&id, '#') : id;
}
