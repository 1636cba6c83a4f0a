/* settings.h sets and removes the quotas of buckets and users.
 *
 * Invariants: A limit is stored last, once all that it applies to is counted. So a call that is cut
 * short leaves the former limit, and can be repeated. No step depends on a row that writes of
 * objects change, so busy writers cannot hold it up.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/quota.h"

/* For both, a limit of 0 removes the quota. A limit may be below what is used. */
MUST_USE bool quota_set_for_bucket(const struct objects *objects, struct slice name,
                                   uint64_t limit_bytes, struct error *err);
/* Fails with ERR_BAD_ACCESS_KEY if no user has that id. */
MUST_USE bool quota_set_for_user(const struct objects *objects, struct slice user_id,
                                 uint64_t limit_bytes, struct error *err);
