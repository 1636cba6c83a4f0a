#include "raft/log/entry_index.h"

#include "raft/log/log_check.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/log.h"

enum {
    CACHE_BYTES = 4 * MIB
};

void slots_init(struct slots *slots) {
    *slots = (struct slots){g_array_new(FALSE, FALSE, sizeof(struct slot)), .first_index = 1};
}

void slots_release(struct slots *slots) {
    slots_clear(slots, 1);
    g_array_unref(slots->array);
}

uint64_t slots_end(const struct slots *slots) {
    return slots->first_index + slots->array->len;
}

struct slot *slots_at(const struct slots *slots, uint64_t index) {
    if (index < slots->first_index || index >= slots_end(slots))
        return NULL;
    return &g_array_index(slots->array, struct slot, index - slots->first_index);
}

static void uncache(struct slots *slots, struct slot *slot) {
    if (slot->cached)
        slots->cached_bytes -= slot->len;
    g_clear_pointer(&slot->cached, g_bytes_unref);
}

static void remove_range(struct slots *slots, uint64_t begin, uint64_t end) {
    for (uint64_t index = begin; index < end; index++)
        uncache(slots, slots_at(slots, index));
    g_array_remove_range(slots->array, (guint)(begin - slots->first_index), (guint)(end - begin));
}

void slots_clear(struct slots *slots, uint64_t first_index) {
    remove_range(slots, slots->first_index, slots_end(slots));
    slots->first_index = first_index;
}

void slots_put(struct slots *slots, uint64_t index, struct slot slot) {
    if (index < slots->first_index || index > slots_end(slots))
        slots_clear(slots, index);
    remove_range(slots, index, slots_end(slots));
    g_array_append_val(slots->array, slot);
    slots->cached_bytes += slot.cached ? slot.len : 0;
    slots->cached_from = MIN(slots->cached_from, index);
}

void slots_drop_through(struct slots *slots, uint64_t index) {
    if (index < slots->first_index)
        return;
    remove_range(slots, slots->first_index, MIN(index + 1, slots_end(slots)));
    slots->first_index = index + 1;
}

void slots_shrink_cache(struct slots *slots, uint64_t stored_index) {
    slots->cached_from = MAX(slots->cached_from, slots->first_index);
    for (; slots->cached_bytes > CACHE_BYTES && slots->cached_from <= stored_index;
         slots->cached_from++)
        uncache(slots, slots_at(slots, slots->cached_from));
}

GBytes *slot_read(const struct slot *slot) {
    if (slot->cached)
        return g_bytes_ref(slot->cached);
    char *bytes = g_malloc(slot->len);
    size_t got;
    struct error err;
    if (!file_read_at(slot->segment->fd, bytes, slot->len, slot->offset, &got, &err))
        error_prefix(&err, "%s", slot->segment->path);
    else if (got != slot->len || crc_32c(0, slice_at(bytes, got)) != slot->crc)
        error_fill(&err, ERR_CORRUPT, false, "%s is damaged at byte %u", slot->segment->path,
                   slot->offset);
    else
        return g_bytes_new_take(bytes, got);
    log_check_report(&err);
    log_fatal("%s", err.cause);
}
