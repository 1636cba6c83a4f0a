/* record_batch.h: records laid out as they will lie in a pack, so that one write takes them all.
 * Invariants: If it is large, its memory suits a write that bypasses the page cache. */
#pragma once

#include "src/base/mem/slab.h"
#include "src/pack/record.h"

enum {
    /* Chunks of this many bytes fit in one slab, headers and all, unless most are tiny. */
    PARCEL_FULL_BYTES = SLAB_BYTES - 16 * KIB,
};

struct parcel {
    struct slab slab;
    size_t len;
    size_t capacity;
    struct record *records;
    size_t count;
    bool skips_cache; /* If it is large. */
};

/* For at most that many records, and that many bytes in their payloads. */
struct parcel parcel_new(size_t count, size_t payload_bytes);
void parcel_release(struct parcel *parcel);
#define AUTO_PARCEL AUTO(parcel_release) struct parcel

/* Where the next record's payload goes. */
char *parcel_room(const struct parcel *parcel);
/* Copies the record, and its payload unless that lies in the room. */
void parcel_add(struct parcel *parcel, const struct record *record);

/* Gives the records their extents and their headers from *offset on, and moves that past them.
 * Returns the bytes to write at the first. With `is_padded`, those are whole blocks. */
struct slice parcel_place(struct parcel *parcel, uint32_t pack, uint32_t *offset, bool is_padded);
