/* extent_verify.h reads this node's shards from the disk, parity too, in the order of their
 * extents. It checks each file by its CRCs. The node of an extent's first shard, or of any whole
 * copy, also decodes every stack and checks each chunk by its SHA-256. The scrub and fsck use it.
 *
 * Invariants: Verification marks what is damaged, clears the marks of what is intact, and deletes
 * nothing.
 *
 * Threads: Any thread may verify extents while the node is in use. */
#pragma once

#include "src/pack/verify.h"
#include "src/placement/replicas.h"

/* Hears of each step's cost in bytes, and returns whether to go on. */
typedef bool verify_pace_fn(uint64_t bytes, void *context);

/* Hears of each damaged shard. */
typedef void damaged_shard_fn(const struct drive *drive, uint64_t file, void *context);

struct extent_verifier {
    struct replicas *replicas;
    verify_pace_fn *pace;
    damaged_shard_fn *report; /* Or NULL. */
    void *context;
};

/* Checks the first extent above *after that lies on this node, adds to the counts in `totals`, and
 * then sets *after to its id, or to UINT64_MAX if there is none. Damage does not make it fail. */
MUST_USE bool extent_verify_next(const struct extent_verifier *verifier, uint64_t *after,
                                 struct verification *totals, struct error *err);
