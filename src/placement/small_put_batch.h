/* small_put_batch.h: small uploads that arrive together are hashed and anchored as one. Their
 * chunks then fill the lanes of a vector, and each peer gets one call for them all. Invariants:
 * They share their anchorage, or their failure. Threads:    Any. */
#pragma once

#include "src/placement/replica_write.h"

enum {
    SMALL_PUT_BYTES_MAX = 512 * KIB
};

/* As replica_write_anchor, but it sets each chunk's SHA-256 first. */
MUST_USE bool small_put_anchor(struct replicas *replicas, struct chunk *chunks, size_t count,
                               struct anchor_result *out, struct error *err);
