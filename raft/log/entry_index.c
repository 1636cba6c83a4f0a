#include "raft/log/entry_index.h"

#include "raft/log/log_check.h"
#include "src/base/hash/crc.h"
#include "src/base/io/file.h"
#include "src/base/log.h"

enum {
    CACHE_BYTES = 4 * MIB
};

void entry_index_init(struct entry_index *entry_index) {
    *entry_index =
        (struct entry_index){g_array_new(FALSE, FALSE, sizeof(struct log_slot)), .first_index = 1};
}

void entry_index_release(struct entry_index *entry_index) {
    entry_index_clear(entry_index, 1);
    g_array_unref(entry_index->array);
}

uint64_t entry_index_end(const struct entry_index *entry_index) {
    return entry_index->first_index + entry_index->array->len;
}

struct log_slot *entry_index_at(const struct entry_index *entry_index, uint64_t index) {
    if (index < entry_index->first_index || index >= entry_index_end(entry_index))
        return NULL;
    return &g_array_index(entry_index->array, struct log_slot, index - entry_index->first_index);
}

static void uncache(struct entry_index *entry_index, struct log_slot *log_slot) {
    if (log_slot->cached)
        entry_index->cached_bytes -= log_slot->len;
    g_clear_pointer(&log_slot->cached, g_bytes_unref);
}

static void remove_range(struct entry_index *entry_index, uint64_t begin, uint64_t end) {
    for (uint64_t index = begin; index < end; index++)
        uncache(entry_index, entry_index_at(entry_index, index));
    g_array_remove_range(entry_index->array, (guint)(begin - entry_index->first_index),
                         (guint)(end - begin));
}

void entry_index_clear(struct entry_index *entry_index, uint64_t first_index) {
    remove_range(entry_index, entry_index->first_index, entry_index_end(entry_index));
    entry_index->first_index = first_index;
}

void entry_index_put(struct entry_index *entry_index, uint64_t index, struct log_slot log_slot) {
    if (index < entry_index->first_index || index > entry_index_end(entry_index))
        entry_index_clear(entry_index, index);
    remove_range(entry_index, index, entry_index_end(entry_index));
    g_array_append_val(entry_index->array, log_slot);
    entry_index->cached_bytes += log_slot.cached ? log_slot.len : 0;
    entry_index->cached_from = MIN(entry_index->cached_from, index);
}

void entry_index_drop_through(struct entry_index *entry_index, uint64_t index) {
    if (index < entry_index->first_index)
        return;
    remove_range(entry_index, entry_index->first_index,
                 MIN(index + 1, entry_index_end(entry_index)));
    entry_index->first_index = index + 1;
}

void entry_index_shrink_cache(struct entry_index *entry_index, uint64_t stored_index) {
    entry_index->cached_from = MAX(entry_index->cached_from, entry_index->first_index);
    for (; entry_index->cached_bytes > CACHE_BYTES && entry_index->cached_from <= stored_index;
         entry_index->cached_from++)
        uncache(entry_index, entry_index_at(entry_index, entry_index->cached_from));
}

GBytes *log_slot_read(const struct log_slot *log_slot) {
    if (log_slot->cached)
        return g_bytes_ref(log_slot->cached);
    char *bytes = g_malloc(log_slot->len);
    size_t got;
    struct error err;
    if (!file_read_at(log_slot->segment->fd, bytes, log_slot->len, log_slot->offset, &got, &err))
        error_prefix(&err, "%s", log_slot->segment->path);
    else if (got != log_slot->len || crc_32c(0, slice_at(bytes, got)) != log_slot->crc)
        error_fill(&err, ERR_CORRUPT, false, "%s is damaged at byte %u", log_slot->segment->path,
                   log_slot->offset);
    else
        return g_bytes_new_take(bytes, got);
    log_check_report(&err);
    log_fatal("%s", err.cause);
}
