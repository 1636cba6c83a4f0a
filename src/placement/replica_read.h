/* replica_read.h: gets a chunk's bytes from this node's disk, or else from whoever has them.
 * Invariants: It fails only after it has asked every member. A damaged copy here is written again.
 * Threads:    One at a time for a reader. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/placement/replicas.h"

/* Gives the bytes to those of the chunks that lack them and that another member has. Returns
 * whether each member that may hold chunks has answered, so that the rest are really gone. */
bool fetch_from_any(struct replicas *replicas, const struct roster *roster, struct chunk *chunks,
                    size_t count, struct arena *arena);

/* Owns the bytes of the last chunk read. Zeroed, it is ready. */
struct chunk_reader {
    struct stored_chunk_reader local;
    struct pipeline *pipeline;
    struct arena rescued;
};

void chunk_reader_release(struct chunk_reader *reader);
/* Reads the run's chunk at `position`. Those after it and before `end` are asked for at the same
 * time, and wait in their connections, not in memory. */
MUST_USE bool chunk_reader_read(struct replicas *replicas, struct chunk_reader *reader,
                                const struct run *run, size_t position, size_t end,
                                struct slice *out, struct error *err);
