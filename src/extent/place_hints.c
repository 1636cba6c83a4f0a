#include "src/extent/place_hints.h"

static uint64_t tag_of(const struct sha256 *sha) {
    uint64_t tag;
    memcpy(&tag, sha->bytes, sizeof tag);
    return tag;
}

struct stack_place place_hints_get(struct place_hints *hints, const struct sha256 *sha) {
    uint64_t tag = tag_of(sha);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hints->locks[tag % PLACE_HINT_LOCKS]);
    const struct place_hint *hint = &hints->list[tag % PLACE_HINTS];
    return hint->tag == tag ? hint->place : (struct stack_place){0};
}

void place_hints_put(struct place_hints *hints, const struct sha256 *sha,
                     struct stack_place place) {
    uint64_t tag = tag_of(sha);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&hints->locks[tag % PLACE_HINT_LOCKS]);
    hints->list[tag % PLACE_HINTS] = (struct place_hint){tag, place};
}
