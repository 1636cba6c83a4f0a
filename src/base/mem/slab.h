/* slab.h allocates the buffers for the batches of an upload. Large buffers are mapped directly and
 * reused, because malloc would keep their peak size in each of its arenas. The largest are huge
 * pages, which a disk takes as one piece instead of 512.
 *
 * Invariants: At most 32 MiB of released buffers are kept for reuse.
 *
 * Threads: Any thread may take and release slabs. */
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
    size_t mapped_bytes; /* 0 if the buffer is from malloc. */
};

struct slab slab_take(size_t size);
/* Accepts a zeroed slab. */
void slab_release(struct slab *slab);
