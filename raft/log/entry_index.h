/* entry_index.h: the entries of the Raft log in memory: where each is on disk, and the newest's
 * bytes. Threads: One at a time. */
#pragma once

#include <raft.h>

#include "raft/log/segment.h"

struct slot {
    uint64_t term;
    enum raft_entry_type type;
    uint32_t len;
    uint32_t crc;
    uint32_t offset;         /* In the segment, or else in the frame that is being gathered. */
    struct segment *segment; /* NULL until that frame is given its place. */
    GBytes *cached;          /* NULL only if it is on disk. */
};

struct slots {
    GArray *array;
    uint64_t first_index;
    uint64_t cached_bytes;
    uint64_t cached_from; /* No slot below this index has its bytes. */
};

void slots_init(struct slots *slots);
void slots_release(struct slots *slots);

/* One past the last index. */
uint64_t slots_end(const struct slots *slots);
/* NULL if it holds none with this index. */
struct slot *slots_at(const struct slots *slots, uint64_t index);
/* Makes it the last. If the index does not follow one that is held, it is then the only one. */
void slots_put(struct slots *slots, uint64_t index, struct slot slot);
/* Afterwards first_index is above `index`. */
void slots_drop_through(struct slots *slots, uint64_t index);
void slots_clear(struct slots *slots, uint64_t first_index);
/* Forgets the oldest bytes beyond the cache's size, of entries up to `stored_index`. */
void slots_shrink_cache(struct slots *slots, uint64_t stored_index);
/* A new reference. A failed read ends the process. */
GBytes *slot_read(const struct slot *slot);
