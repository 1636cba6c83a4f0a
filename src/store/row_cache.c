#include "src/store/row_cache.h"

#include <stdatomic.h>

#include "src/base/hash/crc.h"

enum {
    SLOTS = 16384,
    CACHE_BYTES_MAX = 4 * MIB,
};

struct cached_row {
    struct slice key;
    struct slice value;
    char bytes[];
};

struct slot {
    GMutex lock;
    uint64_t changed_by;
    struct cached_row *row;
};

struct row_cache {
    atomic_size_t bytes;
    struct slot slots[SLOTS];
};

struct row_cache *row_cache_new(void) {
    return g_new0(struct row_cache, 1);
}

void row_cache_free(struct row_cache *cache) {
    for (size_t i = 0; i < SLOTS; i++)
        g_free(cache->slots[i].row);
    g_free(cache);
}

uint32_t row_cache_slot(struct slice key) {
    return crc_32c(0, key) % SLOTS;
}

static size_t bytes_of(struct slice key, struct slice value) {
    return sizeof(struct cached_row) + key.len + value.len;
}

static void empty_locked(struct row_cache *cache, struct slot *slot) {
    if (slot->row)
        cache->bytes -= bytes_of(slot->row->key, slot->row->value);
    g_clear_pointer(&slot->row, g_free);
}

void row_cache_invalidate(struct row_cache *cache, uint32_t slot, uint64_t writes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->slots[slot].lock);
    cache->slots[slot].changed_by = writes;
    empty_locked(cache, &cache->slots[slot]);
}

bool row_cache_get(struct row_cache *cache, uint64_t writes, struct slice key, struct arena *arena,
                   struct slice *out) {
    struct slot *slot = &cache->slots[row_cache_slot(key)];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
    const struct cached_row *row = slot->row;
    if (!row || slot->changed_by > writes || !slice_equal(row->key, key))
        return false;
    *out = row->value.ptr ? arena_copy(arena, row->value) : NO_SLICE;
    return true;
}

/* A full cache gives up other rows in turn, so that it follows what is read now. */
static void make_room(struct row_cache *cache, uint32_t first) {
    for (uint32_t i = 0; i < SLOTS && cache->bytes > CACHE_BYTES_MAX; i++) {
        struct slot *slot = &cache->slots[(first + i) % SLOTS];
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
        empty_locked(cache, slot);
    }
}

void row_cache_put(struct row_cache *cache, uint64_t writes, struct slice key, struct slice value) {
    uint32_t position = row_cache_slot(key);
    struct slot *slot = &cache->slots[position];
    make_room(cache, position);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&slot->lock);
    if (slot->changed_by > writes)
        return;
    empty_locked(cache, slot);
    struct cached_row *row = g_malloc(bytes_of(key, value));
    row->key = slice_at(memcpy(row->bytes, key.ptr, key.len), key.len);
    row->value = NO_SLICE;
    if (value.ptr)
        row->value = slice_at(memcpy(row->bytes + key.len, value.ptr, value.len), value.len);
    slot->row = row;
    cache->bytes += bytes_of(key, value);
}
