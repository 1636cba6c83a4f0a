/* shard_marks.h checks this node's shards of an extent, and marks in its row those that are
 * damaged. Every node then knows to read around them, and repair rebuilds them.
 *
 * Invariants: Marking deletes nothing. A shard is marked only if its drive was there and the file
 * was missing, wrong or made the drive hang, and a mark is cleared if the shard is later found
 * intact.
 *
 * Threads: Any thread may call this function. */
#pragma once

#include "src/extent/shard_code.h"
#include "src/placement/extents/extent_rows.h"

/* Reads each of those shards from the disk. Sets *damaged to their positions, and brings `extent`
 * up to date with the marks. A node that cannot commit keeps the extent a suspect instead. */
MUST_USE bool shard_marks_update(struct replicas *replicas, struct extent_row *extent,
                                 shard_mask *damaged, struct error *err);
