/* entry_index.h is the journal's in-memory index of the Raft log. It knows where each entry is on
 * disk, and caches the bytes of the newest entries.
 *
 * Threads: One thread at a time may use an index. */
#pragma once

#include <raft.h>

#include "raft/log/segment.h"

struct log_slot {
    uint64_t term;
    enum raft_entry_type type;
    uint32_t len;
    uint32_t crc;
    uint32_t offset;         /* In the segment; while that is NULL, in the pending frame. */
    struct segment *segment; /* NULL until the entry's frame is assigned to a segment. */
    GBytes *cached;          /* NULL only if the entry is on disk. */
};

struct entry_index {
    GArray *array;
    uint64_t first_index;
    uint64_t cached_bytes;
    uint64_t cached_from; /* No slot below this index has its bytes. */
};

void entry_index_init(struct entry_index *entries);
void entry_index_release(struct entry_index *entries);

/* One past the last index. */
uint64_t entry_index_end(const struct entry_index *entries);
/* Returns NULL if no entry has this index. */
struct log_slot *entry_index_at(const struct entry_index *entries, uint64_t index);
/* Stores the slot at `index`, and drops all later entries. If the entry before `index` is not held,
 * the new entry becomes the only one. */
void entry_index_put(struct entry_index *entries, uint64_t index, struct log_slot slot);
/* Afterwards first_index is above `index`. */
void entry_index_drop_through(struct entry_index *entries, uint64_t index);
void entry_index_clear(struct entry_index *entries, uint64_t first_index);
/* Evicts the oldest cached bytes until the cache is within its limit. Entries above `stored_index`
 * are not on disk yet, so they stay. */
void entry_index_shrink_cache(struct entry_index *entries, uint64_t stored_index);
/* Returns a new reference to the entry's bytes. A failed read ends the process. */
GBytes *log_slot_read(const struct log_slot *slot);
