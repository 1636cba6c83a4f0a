/* landing.h anchors chunks on this node, on as many of its drives as the cluster needs just now.
 * It leaves their compression to repack where that will come, and the disk has room until then.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/placement/replicas.h"

/* As chunk_store_land. */
MUST_USE bool landing_anchor(struct replicas *replicas, const struct chunk *chunks, size_t count,
                             uint64_t stamp_ts, bool *anchored, bool *is_degraded,
                             struct error *err);
