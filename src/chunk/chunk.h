/* chunk.h defines a chunk: a piece of an object's bytes, together with the SHA-256 that names it.
 * Uploads, repair and backups pass chunks to the chunk store in this form.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/hash/checksum.h"

struct chunk {
    struct sha256 sha;
    struct slice bytes;
    bool is_bulk; /* The chunk is unlikely to be read soon, so it may skip the page cache. */
    /* The chunk is written even if the node already holds it, and the older copy is dropped. The
     * duration of an upload then does not reveal whether another user has stored the same bytes. */
    bool is_written_anew;
};

/* Computes the SHA-256 of each chunk. Hashing many chunks in one call is much faster. */
void chunks_hash(struct chunk *chunks, size_t count);
/* Returns the position of the first chunk that has the same SHA-256 as chunks[position]. */
size_t chunk_first_position(const struct chunk *chunks, size_t position);
