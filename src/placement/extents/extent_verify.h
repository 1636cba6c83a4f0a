/* extent_verify.h reads this node's extents from the disk, in the order of their ids. It checks
 * each file by its CRC, decodes every stack, and checks each chunk by its SHA-256. The scrub and
 * fsck use it.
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

/* Checks the first extent above *after that lies on this node, adds to the counts in `totals`, and
 * then sets *after to its id, or to UINT64_MAX if there is none. Damage does not make it fail. */
MUST_USE bool extent_verify_next(struct replicas *replicas, uint64_t *after,
                                 struct verification *totals, verify_pace_fn *pace, void *context,
                                 struct error *err);
