/* chunk_rpc.h implements both sides of the three calls that a node makes on another node's chunks.
 * A probe asks which chunks the node holds, an anchor makes chunks durable there, and a fetch reads
 * them.
 *
 * Invariants: Only an anchor proves that a copy exists. The answer to a probe is a hint, and may be
 * out of date at once. Bytes that arrive are checked against their SHA-256.
 *
 * Threads: Any thread may make calls, but one thread at a time uses a struct call. The handlers run
 * on the threads of the peer connections. */
#pragma once

#include "src/peer/call.h"
#include "src/placement/replicas.h"

/* Registers the handlers. */
void chunk_rpc_serve(struct replicas *replicas);

/* A subset of an array of chunks, given by at most ANCHOR_CHUNKS_MAX positions. */
struct selection {
    const struct chunk *chunks;
    size_t count;
    uint16_t positions[ANCHOR_CHUNKS_MAX];
};

static inline void selection_add(struct selection *selection, size_t position) {
    selection->positions[selection->count++] = (uint16_t)position;
}

/* Asks node `id` which of the chunks it holds. With `should_hold`, the node starts a repair pass if
 * it lacks any. */
MUST_USE bool chunk_rpc_begin_probe(struct replicas *replicas, struct call *call, uint64_t id,
                                    const struct selection *selection, bool should_hold,
                                    struct error *err);
/* Asks node `id` to anchor the chunks. If is_held[i] is set, no bytes are sent and the node only
 * restamps its copy. Otherwise the bytes are sent, and the node writes them even if it already
 * holds the chunk. */
MUST_USE bool chunk_rpc_begin_anchor(struct replicas *replicas, struct call *call, uint64_t id,
                                     const struct selection *selection, const bool *is_held,
                                     uint64_t stamp_ts, struct error *err);
/* Reads the answer to a probe or an anchor: one flag for each selected chunk, which says whether
 * the chunk is held, or was anchored. */
MUST_USE bool chunk_rpc_read_flags(struct call *call, size_t count, bool *flags, struct error *err);

MUST_USE bool chunk_rpc_begin_fetch(struct replicas *replicas, struct call *call, uint64_t id,
                                    const struct selection *selection, struct error *err);
/* Call once for each selected chunk, in order. *out is absent if the node has no intact copy. */
MUST_USE bool chunk_rpc_read_chunk(struct replicas *replicas, struct call *call,
                                   const struct sha256 *sha, struct slice *out, struct error *err);
/* Call after the last chunk, to keep the connection for another call. Returns whether the peer is
 * sure that it lacks the chunks that it did not send. */
bool chunk_rpc_end_fetch(struct call *call);
