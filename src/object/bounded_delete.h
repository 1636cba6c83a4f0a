/* bounded_delete.h deletes a bucket by force, but only with as much as its caller has seen in it.
 *
 * Invariants: The deletion checks the bucket's usage row, so a write that races it either counts
 * against the bound or fails.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/bucket.h"

/* Fails with ERR_PRECONDITION if the bucket has more objects, versions or bytes than `most`. */
MUST_USE bool bucket_delete_within(const struct objects *objects, struct slice name,
                                   const struct usage *most, struct error *err);
