/* drive_drain.h removes a draining drive once nothing on it is needed.
 *
 * Invariants: A drive goes only if no row names it, no pack needs it, and collection has unlinked
 * all its shards. A drive that is away goes without that last step, and keeps its files.
 *
 * Threads: Only one thread on a node may repair at a time. */
#pragma once

#include "src/placement/repair/extent_census.h"

/* Does nothing unless the census was taken under this roster. */
void drive_drain_finish(struct replicas *replicas, const struct roster *roster,
                        const struct extent_census *census);
