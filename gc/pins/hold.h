/* hold.h: how a backup keeps collection from the chunks of its snapshot.
 * Invariants: A hold is replicated, so it binds every leader, and it expires, so a backup that dies
 *             holds nothing back for long.
 * Threads:    Any. */
#pragma once

#include "keys/records/hold_record.h"
#include "raft/cluster.h"

#define HOLD_TERM_MS (10 * MINUTE_MS)

/* Takes the hold, or renews it for another term. Take it before the snapshot. */
MUST_USE bool hold_keep(struct cluster *cluster, uint64_t id, struct error *err);
/* Succeeds if there is no such hold. */
MUST_USE bool hold_release(struct cluster *cluster, uint64_t id, struct error *err);
/* Those in force, as this node has applied them. */
MUST_USE bool hold_list(struct cluster *cluster, struct holds *out, struct error *err);
/* Lowers a sweep's boundary to the oldest hold, and deletes those that have expired. */
MUST_USE bool hold_limit_boundary(struct cluster *cluster, uint64_t *boundary_ts,
                                  struct error *err);
