#include "src/extent/layer_cache.h"

enum {
    HEADER = STACK_CHUNKS_MAX, /* In place of a layer's number. */
    ENTRY_OVERHEAD_BYTES = 256,
};

struct entry {
    struct stack_place place;
    size_t layer;
    struct stack *stack; /* One of these two is set. */
    GBytes *plain;
    size_t bytes;
    GList link;
};

static guint hash_entry(const void *data) {
    const struct entry *entry = data;
    return (guint)(entry->place.extent + entry->place.offset + entry->layer);
}

static gboolean entries_equal(const void *first, const void *second) {
    const struct entry *a = first;
    const struct entry *b = second;
    return stack_place_equal(a->place, b->place) && a->layer == b->layer;
}

static void entry_free(void *data) {
    struct entry *entry = data;
    stack_unref(entry->stack);
    g_bytes_unref(entry->plain);
    g_free(entry);
}

void layer_cache_release(struct layer_cache *cache) {
    g_clear_pointer(&cache->entries, g_hash_table_unref);
}

static struct entry *use_locked(struct layer_cache *cache, struct stack_place place, size_t layer) {
    if (!cache->entries)
        cache->entries = g_hash_table_new_full(hash_entry, entries_equal, entry_free, NULL);
    struct entry *entry =
        g_hash_table_lookup(cache->entries, &(struct entry){place, .layer = layer});
    if (entry) {
        g_queue_unlink(&cache->by_use, &entry->link);
        g_queue_push_head_link(&cache->by_use, &entry->link);
    }
    return entry;
}

struct stack *layer_cache_get_stack(struct layer_cache *cache, struct stack_place place) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    const struct entry *entry = use_locked(cache, place, HEADER);
    return entry ? stack_ref(entry->stack) : NULL;
}

GBytes *layer_cache_get_layer(struct layer_cache *cache, struct stack_place place, size_t layer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    const struct entry *entry = use_locked(cache, place, layer);
    return entry ? g_bytes_ref(entry->plain) : NULL;
}

static void put(struct layer_cache *cache, struct entry contents) {
    struct entry *entry = g_memdup2(&contents, sizeof contents);
    entry->link.data = entry;
    entry->bytes += ENTRY_OVERHEAD_BYTES;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    if (use_locked(cache, entry->place, entry->layer)) {
        entry_free(entry);
        return;
    }
    g_hash_table_add(cache->entries, entry);
    g_queue_push_head_link(&cache->by_use, &entry->link);
    for (cache->bytes += entry->bytes; cache->bytes > LAYER_CACHE_BYTES;) {
        struct entry *oldest = g_queue_pop_tail_link(&cache->by_use)->data;
        cache->bytes -= oldest->bytes;
        g_hash_table_remove(cache->entries, oldest);
    }
}

void layer_cache_put_stack(struct layer_cache *cache, struct stack_place place,
                           const struct stack *stack) {
    size_t bytes =
        stack->chunk_count * sizeof *stack->chunks + stack->layer_count * sizeof *stack->layers;
    put(cache, (struct entry){place, HEADER, .stack = stack_ref(stack), .bytes = bytes});
}

void layer_cache_put_layer(struct layer_cache *cache, struct stack_place place, size_t layer,
                           GBytes *plain) {
    put(cache, (struct entry){place, layer, .plain = g_bytes_ref(plain),
                              .bytes = g_bytes_get_size(plain)});
}
