/* record_batch.h lays out records in memory as they will lie in a pack, so that one write stores
 * them all. The chunk store and the cleaner fill batches, and the appender writes them.
 *
 * Invariants: The memory of a large batch is aligned for a write that bypasses the page cache.
 *
 * Threads: One thread at a time may use a batch. */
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
    bool skips_cache;    /* Asks to bypass the page cache. Only a large batch does. */
    bool uses_reserve;   /* It may go to drives that are full. */
    size_t least_copies; /* The append fails rather than make fewer. */
    size_t copies;       /* How many the append has made. */
};

/* Makes a batch for at most `count` records, whose payloads total at most `payload_bytes`. */
struct record_batch record_batch_new(size_t count, size_t payload_bytes);
void record_batch_release(struct record_batch *batch);
#define AUTO_RECORD_BATCH AUTO(record_batch_release) struct record_batch

/* Returns where the next record's payload goes, so that a caller can build it in place. */
char *record_batch_next_payload(const struct record_batch *batch);
/* Copies the record into the batch, and its payload too unless that was built in place. */
void record_batch_add(struct record_batch *batch, const struct record *record);

/* Assigns the records their pack ranges from *offset on, writes their headers, and advances *offset
 * past them. Returns the bytes to write at the first record's offset. With `is_padded`, those bytes
 * start and end on block boundaries. */
struct slice record_batch_place(struct record_batch *batch, uint32_t pack, uint32_t *offset,
                                bool is_padded);
