/* chunk_usage.h: sorts the chunks on this node's disk by what keeps them there.
 * Invariants: A chunk with several holders counts once, for the strongest.
 *             Beyond a number of chunks it looks at a sample by SHA-256, so its memory is bounded.
 *             It needs no quorum. */
#pragma once

#include "src/placement/replicas.h"

enum chunk_use {
    CHUNK_USE_LIVE,
    CHUNK_USE_OLD_VERSIONS,
    CHUNK_USE_UPLOADS,
    CHUNK_USE_RELEASING,
    CHUNK_USE_GRACE,
    CHUNK_USE_ORPHANS,
    CHUNK_USES
};

enum {
    CHUNK_USAGE_EXACT_MAX = 250000
};

struct chunk_usage {
    bool is_sampled;
    uint64_t stored_bytes[CHUNK_USES]; /* Of the sample, so only their proportions count. */
    uint64_t first_queued_ts;          /* Of those that wait out the grace; 0 if none does. */
    uint64_t last_queued_ts;
    /* What one copy of all versions would take more without each. */
    uint64_t deduplicated_bytes;
    uint64_t compressed_bytes;
};

MUST_USE bool chunk_usage_measure(const struct replicas *replicas, size_t exact_chunks_max,
                                  struct chunk_usage *out, struct error *err);
