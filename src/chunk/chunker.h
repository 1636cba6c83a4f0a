/* chunker.h finds where to cut a stream of bytes into chunks. The content decides the cuts, so an
 * insertion changes only the chunks near it, and the rest still deduplicate.
 *
 * Invariants: The sizes, the limits and the hashes are part of the format. If they changed, new
 * uploads would share no chunks with old ones. A cut depends only on the 64 bytes before it and on
 * the distance from the previous cut.
 *
 * Threads: chunker_cut keeps no state, so any thread may call it. */
#pragma once

#include "src/base/slice.h"

enum {
    CHUNK_MIN = 32 * KIB,
    CHUNK_NORMAL = 64 * KIB,
    CHUNK_MAX = 128 * KIB,
};

/* Returns the length of the first chunk in `bytes`, or 0 if that depends on bytes still to come. */
size_t chunker_cut(struct slice bytes, bool at_end);
