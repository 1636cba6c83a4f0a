/* first_buckets.h creates the buckets that --buckets names, with root as their owner, when a node
 * starts.
 *
 * Invariants: A bucket that exists is left as it is. The node does not become ready if another user
 * owns one of them, since that user could read all that is written there.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/objects.h"

/* Checks a list of names with commas between them. `origin` is the flag, variable or file that gave
 * the list, and appears in the error. */
MUST_USE bool first_buckets_check(const char *names, const char *origin, struct error *err);
/* Fails as first_buckets_create would for another user's bucket, but writes nothing. */
MUST_USE bool first_buckets_require_roots(struct cluster *cluster, const char *names,
                                          struct error *err);
/* `names` may be NULL. Fails with ERR_ACCESS_DENIED for another user's bucket. Any other failure
 * means that the cluster cannot answer now, so call it again. Other reasons why a bucket cannot be
 * created are only logged, since a full node must start before anything can be deleted. */
MUST_USE bool first_buckets_create(const struct objects *objects, const char *names,
                                   struct error *err);
