/* row_cache.h keeps a store's most read rows in memory, for all of its snapshots. A snapshot is
 * named by how many batches had been written when it was taken.
 *
 * Invariants: A slot knows the last batch that wrote any key of that slot. Only snapshots that
 * include this batch use the slot, and they all have the same row.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/base/arena.h"

struct row_cache;

struct row_cache *row_cache_new(void);
void row_cache_free(struct row_cache *cache);

uint32_t row_cache_slot(struct slice key);

/* Call this before any reader can see the batch, which is the store's `writes`th. */
void row_cache_invalidate(struct row_cache *cache, uint32_t slot, uint64_t writes);

/* Returns whether the row is cached. *out is then absent if the key is. */
bool row_cache_get(struct row_cache *cache, uint64_t writes, struct slice key, struct arena *arena,
                   struct slice *out);

/* Offers a row that was read from that snapshot, or from a later one. */
void row_cache_put(struct row_cache *cache, uint64_t writes, struct slice key, struct slice value);
