/* hold.h manages holds. A running backup takes a hold to keep sweeps from reclaiming the chunks
 * that its snapshot references.
 *
 * Invariants: A hold is replicated, so every leader honours it. A hold expires unless it is
 * renewed, so a backup that dies holds nothing back for long.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "keys/records/hold_record.h"
#include "raft/cluster.h"

#define HOLD_TERM_MS (10 * MINUTE_MS)

/* Takes the hold, or renews it for another HOLD_TERM_MS. Take it before the backup's snapshot. */
MUST_USE bool hold_keep(struct cluster *cluster, uint64_t id, struct error *err);
/* Succeeds if there is no such hold. */
MUST_USE bool hold_release(struct cluster *cluster, uint64_t id, struct error *err);
/* Lists the holds that have not expired, from the state that this node has applied. */
MUST_USE bool hold_list(struct cluster *cluster, struct holds *out, struct error *err);
/* Lowers a sweep's boundary to the start of the oldest hold, and deletes the holds that have
 * expired. */
MUST_USE bool hold_limit_boundary(struct cluster *cluster, uint64_t *boundary_ts,
                                  struct error *err);
