/* disk_usage.h reports what every byte in the data folder and on the drives is there for: chunks by
 * their use, dead space in packs and extents, redundancy, the metadata, the index and the log.
 *
 * Invariants: The parts add up to the total, which is what `du` counts. A drive that cannot be read
 * counts as empty, and so does a folder on a drive that is not Talus's.
 *
 * Threads: Any thread may call disk_usage_measure. Callers that share a cache take turns. */
#pragma once

#include "src/audit/chunk_usage.h"

/* These values continue enum chunk_use, so that both index one array. */
enum disk_part {
    PART_DEAD = CHUNK_USES,
    PART_DEAD_IN_EXTENTS,
    PART_REDUNDANCY, /* Parity shards, and copies beyond the first on this node. */
    PART_METADATA,
    PART_METADATA_COPIES,
    PART_INDEX,
    PART_LOG,
    PART_OTHER,
    DISK_PARTS
};

extern const char *const disk_part_names[DISK_PARTS];

struct disk_usage {
    uint64_t total_bytes;
    uint64_t part_bytes[DISK_PARTS];
    struct chunk_usage chunk_usage;
    uint64_t chunks_measured_at_ms; /* When chunk_usage was measured, in Unix time. */
};

/* Remembers a chunk_usage and the drives' files if they took long to measure, so that asking often
 * costs little. A zeroed struct is ready for use. */
struct disk_usage_cache {
    GMutex lock;
    struct disk_usage last;
    uint64_t fresh_until_ms;
};

MUST_USE bool disk_usage_measure(struct disk_usage_cache *cache, const struct replicas *replicas,
                                 struct disk_usage *out, struct error *err);
