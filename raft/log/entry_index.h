/* entry_index.h: the entries of the Raft log in memory: where each is on disk, and the newest's
 * bytes. Threads: One at a time. */
#pragma once

#include <raft.h>

#include "raft/log/segment.h"

struct log_slot {
    uint64_t term;
    enum raft_entry_type type;
    uint32_t len;
    uint32_t crc;
    uint32_t offset;         /* In the segment, or else in the frame that is being gathered. */
    struct segment *segment; /* NULL until that frame is given its place. */
    GBytes *cached;          /* NULL only if it is on disk. */
};

struct entry_index {
    GArray *array;
    uint64_t first_index;
    uint64_t cached_bytes;
    uint64_t cached_from; /* No slot below this index has its bytes. */
};

void entry_index_init(struct entry_index *entry_index);
void entry_index_release(struct entry_index *entry_index);

/* One past the last index. */
uint64_t entry_index_end(const struct entry_index *entry_index);
/* NULL if it holds none with this index. */
struct log_slot *entry_index_at(const struct entry_index *entry_index, uint64_t index);
/* Makes it the last. If the index does not follow one that is held, it is then the only one. */
void entry_index_put(struct entry_index *entry_index, uint64_t index, struct log_slot log_slot);
/* Afterwards first_index is above `index`. */
void entry_index_drop_through(struct entry_index *entry_index, uint64_t index);
void entry_index_clear(struct entry_index *entry_index, uint64_t first_index);
/* Forgets the oldest bytes beyond the cache's size, of entries up to `stored_index`. */
void entry_index_shrink_cache(struct entry_index *entry_index, uint64_t stored_index);
/* A new reference. A failed read ends the process. */
GBytes *log_slot_read(const struct log_slot *log_slot);
