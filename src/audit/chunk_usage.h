/* chunk_usage.h classifies the chunks on this node's disk by what keeps them there, such as a
 * current version or an open upload. It also estimates what deduplication and compression save.
 * disk_usage.h builds its report from this.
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

struct chunk_usage {
    bool is_sampled;
    uint64_t stored_bytes[CHUNK_USES]; /* Of the sample, so only their proportions count. */
    uint64_t first_queued_ts;          /* Among chunks waiting out the grace; 0 if none is. */
    uint64_t last_queued_ts;
    /* How much more space one copy of all versions would take without deduplication, and without
     * compression. */
    uint64_t deduplicated_bytes;
    uint64_t compressed_bytes;
};

MUST_USE bool chunk_usage_measure(const struct replicas *replicas, size_t exact_chunks_max,
                                  struct chunk_usage *out, struct error *err);
