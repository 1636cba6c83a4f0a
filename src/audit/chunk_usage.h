/* chunk_usage.h classifies the chunks on this node's disk by what keeps them there, such as a
 * current version or an open upload. It also estimates what deduplication, similarity and
 * compression save. disk_usage.h builds its report from this.
 *
 * Invariants: A chunk with several uses counts once, for the first of them in enum chunk_use.
 * Beyond a given number of chunks it examines only a sample, chosen by SHA-256, so its memory is
 * bounded. It reads only this node's state, so it needs no quorum.
 *
 * Threads: Any thread may call chunk_usage_measure. */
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

/* How much more space one copy of all versions would take without each. */
struct savings {
    uint64_t deduplication_bytes;
    uint64_t similarity_bytes;
    uint64_t compression_bytes;
};

struct chunk_usage {
    bool is_sampled;
    uint64_t
        stored_bytes[CHUNK_USES]; /* In packs. Of the sample, so only their proportions count. */
    uint64_t stacked_bytes[CHUNK_USES]; /* The chunks' shares of their stacks, scaled up from the
                                           sample. */
    uint64_t first_queued_ts;           /* Among chunks waiting out the grace; 0 if none is. */
    uint64_t last_queued_ts;
    uint64_t redundant_shard_bytes; /* Parity, and copies beyond the first on this node. */
    struct savings savings;
};

/* Fails if *stop is set meanwhile. `stop` may be NULL. */
MUST_USE bool chunk_usage_measure(const struct replicas *replicas, size_t exact_chunks_max,
                                  const atomic_bool *stop, struct chunk_usage *out,
                                  struct error *err);
