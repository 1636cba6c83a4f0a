/* backfill.h queues the versions that a bucket had before its rules were put.
 *
 * Invariants: A page of tasks commits together with the place that the backfill has reached, so it
 * resumes on any node. Every later change comes through the change log.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/replication/queue/settings.h"

/* Looks at the next page of the bucket's versions. */
MUST_USE bool backfill_page(const struct objects *objects, struct slice bucket, struct error *err);

/* Queues all that one key owes, if the backfill has not passed it. A new version would otherwise
 * arrive before the older ones. */
MUST_USE bool backfill_key(const struct objects *objects, const struct replicated_bucket *source,
                           struct slice key, struct error *err);
