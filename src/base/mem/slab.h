/* slab.h: buffers for batches of an upload. Large ones are mapped apart and used again: malloc
 * would keep their peak in each of its arenas. The largest are huge pages, which a disk takes as
 * one piece instead of 512.
 * Invariants: At most 32 MiB lie idle.
 * Threads:    Any. */
#pragma once

#include "src/base/slice.h"

enum {
    SLAB_BYTES = 2 * MIB,
    /* A buffer of at least this size starts at a multiple of SLAB_ALIGNMENT. */
    SLAB_ALIGNED_MIN = 128 * KIB,
    SLAB_ALIGNMENT = 4 * KIB,
};

struct slab {
    char *bytes;
    size_t mapped_bytes; /* 0 if it is from malloc. */
};

struct slab slab_take(size_t size);
/* Accepts a zeroed one. */
void slab_release(struct slab *slab);
