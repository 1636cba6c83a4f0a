/* chunk_usage.h: sorts the chunks on this node's disk by what keeps them there.
 * Invariants: A chunk with several holders counts once, for the strongest.
 *             Beyond a number of chunks it looks at a sample by SHA-256, so its memory is bounded.
 *             It needs no quorum. */
#pragma once

#include "src/placement/replicas.h"

enum share {
    SHARE_LIVE,
    SHARE_OLD_VERSIONS,
    SHARE_UPLOADS,
    SHARE_RELEASING,
    SHARE_GRACE,
    SHARE_ORPHANS,
    SHARES
};

enum {
    SHARES_EXACT_CHUNKS_MAX = 250000
};

struct shares {
    bool is_sampled;
    uint64_t stored_bytes[SHARES]; /* Of the sample, so only their proportions count. */
    uint64_t first_queued_ts;      /* Of those that wait out the grace; 0 if none does. */
    uint64_t last_queued_ts;
    /* What one copy of all versions would take more without each. */
    uint64_t deduplicated_bytes;
    uint64_t compressed_bytes;
};

MUST_USE bool shares_measure(const struct copies *copies, size_t exact_chunks_max,
                             struct shares *out, struct error *err);
