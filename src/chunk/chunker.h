/* chunker.h: cuts a stream where its content says so, so that an insertion moves one cut.
 * Invariants: The sizes, the limits and the hashes are part of the format: with others, new uploads
 *             would share nothing with old ones.
 *             A cut depends only on the 64 bytes before it and on the distance from the last. */
#pragma once

#include "src/base/slice.h"

enum {
    CHUNK_MIN = 32 * KIB,
    CHUNK_NORMAL = 64 * KIB,
    CHUNK_MAX = 128 * KIB,
};

/* The length of the first chunk, or 0 if that depends on bytes still to come. */
size_t chunker_cut(struct slice bytes, bool at_end);
