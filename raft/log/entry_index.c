#include "raft/log/entry_index.h"

#include "raft/log/log_check.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/log.h"

enum {
    CACHE_BYTES = 4 * MIB
};

void entry_index_init(struct entry_index *entries) {
    *entries =
        (struct entry_index){g_array_new(FALSE, FALSE, sizeof(struct log_slot)), .first_index = 1};
}

void entry_index_release(struct entry_index *entries) {
    entry_index_clear(entries, 1);
    g_array_unref(entries->array);
}

uint64_t entry_index_end(const struct entry_index *entries) {
    return entries->first_index + entries->array->len;
}

struct log_slot *entry_index_at(const struct entry_index *entries, uint64_t index) {
    if (index < entries->first_index || index >= entry_index_end(entries))
        return NULL;
    return &g_array_index(entries->array, struct log_slot, index - entries->first_index);
}

static void uncache(struct entry_index *entries, struct log_slot *slot) {
    if (slot->cached)
        entries->cached_bytes -= slot->len;
    g_clear_pointer(&slot->cached, g_bytes_unref);
}

static void remove_range(struct entry_index *entries, uint64_t begin, uint64_t end) {
    for (uint64_t index = begin; index < end; index++)
        uncache(entries, entry_index_at(entries, index));
    g_array_remove_range(entries->array, (guint)(begin - entries->first_index),
                         (guint)(end - begin));
}

void entry_index_clear(struct entry_index *entries, uint64_t first_index) {
    remove_range(entries, entries->first_index, entry_index_end(entries));
    entries->first_index = first_index;
}

void entry_index_put(struct entry_index *entries, uint64_t index, struct log_slot slot) {
    if (index < entries->first_index || index > entry_index_end(entries))
        entry_index_clear(entries, index);
    remove_range(entries, index, entry_index_end(entries));
    g_array_append_val(entries->array, slot);
    entries->cached_bytes += slot.cached ? slot.len : 0;
    entries->cached_from = MIN(entries->cached_from, index);
}

void entry_index_drop_through(struct entry_index *entries, uint64_t index) {
    if (index < entries->first_index)
        return;
    remove_range(entries, entries->first_index, MIN(index + 1, entry_index_end(entries)));
    entries->first_index = index + 1;
}

void entry_index_shrink_cache(struct entry_index *entries, uint64_t stored_index) {
    entries->cached_from = MAX(entries->cached_from, entries->first_index);
    for (; entries->cached_bytes > CACHE_BYTES && entries->cached_from <= stored_index;
         entries->cached_from++)
        uncache(entries, entry_index_at(entries, entries->cached_from));
}

GBytes *log_slot_read(const struct log_slot *slot) {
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
