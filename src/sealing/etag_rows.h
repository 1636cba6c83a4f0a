/* etag_rows.h seals the MD5s and checksums of the SSE-S3 objects, uploads and parts that format
 * level 1 stored in the clear. Clients see the same ETags and checksums afterwards.
 *
 * Invariants: An object's or upload's masking mark commits before any of its parts is sealed, and
 * each part says for itself whether it is sealed. Passes are repeated until one finds nothing,
 * since a version can move to a family that the pass has left behind.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/objects.h"

/* Goes through the next page of rows, and records its progress. It needs format level 2. An object
 * whose master key this node lacks is passed over. Sets *has_more unless all was done already. */
MUST_USE bool etag_rows_seal_page(const struct objects *objects, struct snapshot *snapshot,
                                  bool *has_more, struct error *err);
