/* small_put_batch.h hashes and anchors small uploads that arrive together as one batch. Their
 * chunks then fill the lanes of the vector SHA-256 code, and each peer gets one call for them all.
 *
 * Invariants: All uploads in a batch get the same anchor result, or the same error.
 *
 * Threads: Any thread may call small_put_anchor. One of the callers runs each batch while the rest
 * wait. */
#pragma once

#include "src/placement/chunks/replica_write.h"

enum {
    SMALL_PUT_BYTES_MAX = 512 * KIB
};

/* Like replica_write_anchor, but it computes each chunk's SHA-256 first. */
MUST_USE bool small_put_anchor(struct replicas *replicas, struct chunk *chunks, size_t count,
                               struct anchor_result *out, struct error *err);
