/* chunk_rpc.h: the three calls that a node makes on another's chunks, for both sides.
 * Invariants: Only an anchor counts as a copy. A probe is a hint, and may be wrong at once.
 *             Bytes that arrive are checked against their SHA-256. */
#pragma once

#include "src/peer/call.h"
#include "src/placement/replicas.h"

/* Registers the handlers. */
void chunk_rpc_serve(struct replicas *replicas);

/* Some of a list of chunks: at most ANCHOR_CHUNKS_MAX. */
struct selection {
    const struct chunk *chunks;
    size_t count;
    uint16_t positions[ANCHOR_CHUNKS_MAX];
};

static inline void selection_add(struct selection *selection, size_t position) {
    selection->positions[selection->count++] = (uint16_t)position;
}

/* With `should_hold`, a node that lacks one starts its repair. */
MUST_USE bool chunk_rpc_begin_probe(struct replicas *replicas, struct call *call, uint64_t id,
                                    const struct selection *selection, bool should_hold,
                                    struct error *err);
/* Sends the bytes of those that `is_held` does not mark, and the node writes them even if it holds
 * them. The others are only restamped. */
MUST_USE bool chunk_rpc_begin_anchor(struct replicas *replicas, struct call *call, uint64_t id,
                                     const struct selection *selection, const bool *is_held,
                                     uint64_t stamp_ts, struct error *err);
/* The answer to either: for each of the selection, whether it is held, or is anchored. */
MUST_USE bool chunk_rpc_read_flags(struct call *call, size_t count, bool *flags, struct error *err);

MUST_USE bool chunk_rpc_begin_fetch(struct replicas *replicas, struct call *call, uint64_t id,
                                    const struct selection *selection, struct error *err);
/* Call once for each of the selection, in order. *out is absent if that node has no good copy. */
MUST_USE bool chunk_rpc_read_chunk(struct replicas *replicas, struct call *call,
                                   const struct sha256 *sha, struct slice *out, struct error *err);
/* Call after the last chunk, to keep the connection for another call. */
void chunk_rpc_end_fetch(struct call *call);
