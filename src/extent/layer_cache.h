/* layer_cache.h keeps the stack headers and the decoded layers that were read last. A layer holds
 * several chunks, and a download that has sent one of them keeps no memory of its own for the rest.
 *
 * Invariants: The cache takes at most LAYER_CACHE_BYTES. What lies at one place of an extent never
 * changes, so no entry can be out of date.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/extent/stack.h"

enum {
    LAYER_CACHE_BYTES = 32 * MIB
};

/* A zeroed struct is an empty cache. */
struct layer_cache {
    GMutex lock;
    GHashTable *entries;
    GQueue by_use; /* The most recent first. */
    size_t bytes;
};

void layer_cache_release(struct layer_cache *cache);

/* Both return a new reference, or NULL. */
struct stack *layer_cache_get_stack(struct layer_cache *cache, struct stack_place place);
GBytes *layer_cache_get_layer(struct layer_cache *cache, struct stack_place place, size_t layer);
void layer_cache_put_stack(struct layer_cache *cache, struct stack_place place,
                           const struct stack *stack);
void layer_cache_put_layer(struct layer_cache *cache, struct stack_place place, size_t layer,
                           GBytes *plain);
