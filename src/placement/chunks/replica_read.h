/* replica_read.h reads a chunk from a pack or an extent, on this node or else on another.
 * Downloads read through a chunk_reader, and repair fetches its missing chunks here.
 *
 * Invariants: A read fails only after every member has been asked. If this node's copy is damaged
 * and another node has the chunk, the copy is written again.
 *
 * Threads: One thread at a time may use a reader. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/placement/extents/extent_read.h"
#include "src/placement/replicas.h"

/* Fetches from other members the bytes of each chunk that has none, into the arena. Returns whether
 * every member that may hold chunks has answered, in which case the chunks still without bytes are
 * on no other node. */
bool replica_read_from_any(struct replicas *replicas, const struct roster *roster,
                           struct chunk *chunks, size_t count, struct arena *arena);

/* Owns the bytes of the last chunk read. A zeroed struct is ready for use. */
struct chunk_reader {
    struct stored_chunk_reader local;
    struct extent_reader stacked;
    struct pipeline *pipeline;
    struct arena rescued;
};

void chunk_reader_release(struct chunk_reader *reader);
#define AUTO_CHUNK_READER AUTO(chunk_reader_release) struct chunk_reader
/* Frees the buffers of what was read from this node's disk or from an extent. */
void chunk_reader_trim(struct chunk_reader *reader);
/* Reads the run's chunk at `position`. If another node must be asked, the later chunks before `end`
 * that this node lacks are requested too. They wait in their connections, not in memory. */
MUST_USE bool chunk_reader_read(struct replicas *replicas, struct chunk_reader *reader,
                                const struct run *run, size_t position, size_t end,
                                struct slice *out, struct error *err);
/* The same for a single chunk. */
MUST_USE bool chunk_reader_read_one(struct replicas *replicas, struct chunk_reader *reader,
                                    const struct sha256 *sha, struct slice *out, struct error *err);
