/* chunk.h: a piece of an object, as it is stored, and its name. */
#pragma once

#include "src/base/hash/checksum.h"

struct chunk {
    struct sha256 sha;
    struct slice bytes;
    bool is_bulk; /* It is unlikely to be read soon, so it may skip the page cache. */
    /* It is stored again even if it is held, and the older copy is dropped. The time that this
     * takes does not tell whether somebody else has stored it. */
    bool is_written_anew;
};

/* Sets each one's SHA-256. Many at once take much less time. */
void chunks_name(struct chunk *chunks, size_t count);
/* Of the first chunk with the same SHA-256 as the one at `position`. */
size_t chunk_first_position(const struct chunk *chunks, size_t position);
