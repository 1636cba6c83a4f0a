/* record_batch.h: records laid out as they will lie in a pack, so that one write takes them all.
 * Invariants: If it is large, its memory suits a write that bypasses the page cache. */
#pragma once

#include "src/base/mem/slab.h"
#include "src/pack/record.h"

enum {
    /* Chunks of this many bytes fit in one slab, headers and all, unless most are tiny. */
    RECORD_BATCH_FULL_BYTES = SLAB_BYTES - 16 * KIB,
};

struct record_batch {
    struct slab slab;
    size_t len;
    size_t capacity;
    struct record *records;
    size_t count;
    bool skips_cache; /* If it is large. */
};

/* For at most that many records, and that many bytes in their payloads. */
struct record_batch record_batch_new(size_t count, size_t payload_bytes);
void record_batch_release(struct record_batch *record_batch);
#define AUTO_RECORD_BATCH AUTO(record_batch_release) struct record_batch

/* Where the next record's payload goes. */
char *record_batch_room(const struct record_batch *record_batch);
/* Copies the record, and its payload unless that lies in the room. */
void record_batch_add(struct record_batch *record_batch, const struct record *record);

/* Gives the records their extents and their headers from *offset on, and moves that past them.
 * Returns the bytes to write at the first. With `is_padded`, those are whole blocks. */
struct slice record_batch_place(struct record_batch *record_batch, uint32_t pack, uint32_t *offset,
                                bool is_padded);
