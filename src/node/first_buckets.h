/* first_buckets.h: the buckets that --buckets names, which a node creates for root as it starts.
 * Invariants: A bucket that exists is left as it is. The node is not ready with one that is not
 *             root's, since that user could read all that is written there. */
#pragma once

#include "src/object/objects.h"

/* `origin` is the flag, variable or file that gave the names, for the error. */
MUST_USE bool first_buckets_check(const char *names, const char *origin, struct error *err);
/* `names` may be NULL. Fails with ERR_ACCESS_DENIED for another user's bucket, and otherwise only
 * if the cluster cannot answer now: call it again. What else keeps a bucket from being made is
 * logged, since a full node must start if anything is to be deleted. */
MUST_USE bool first_buckets_create(const struct objects *objects, const char *names,
                                   struct error *err);
