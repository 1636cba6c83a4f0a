/* shard_gather.h gets a range of an extent's shards, each block from its own file if that is intact
 * there, and else by decoding. Degraded reads and rebuilding both use it.
 *
 * Invariants: Only blocks that have passed their CRC are fed into decoding. It reads no more
 * sources than it needs, and those at the same time. Damage that it meets is reported to the node
 * that has it.
 *
 * Threads: One thread at a time may use a list of sources. */
#pragma once

#include "src/extent/shard_code.h"
#include "src/extent/stack_walk.h"
#include "src/placement/extents/shard_sources.h"

/* Fills outs[i] with `len` bytes of shard i from `offset` on, for each shard in `wanted`. Returns
 * whether all are verified. Where a block is not, it has what the shard's own file holds, or zeros:
 * the damage may lie in its CRC, or in bytes that the caller does not need. */
bool shard_gather(struct shard_sources *sources, shard_mask wanted, uint32_t offset, size_t len,
                  char *const *outs);

enum read_care {
    /* Takes the bytes unverified from their data shard, if that can be read. The caller checks them
     * by a CRC of its own, and reads again with care if that fails. */
    READ_QUICKLY,
    READ_CAREFULLY,
};

/* Reads the extent's bytes from `offset` on. Returns false if some could not be had. */
bool shard_gather_bytes(struct shard_sources *sources, enum read_care care, uint32_t offset,
                        char *out, size_t len);
/* Returns a walk through the extent's stacks, which borrows the sources. */
struct stack_walk shard_gather_walk(struct shard_sources *sources);
