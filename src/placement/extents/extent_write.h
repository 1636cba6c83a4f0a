/* extent_write.h anchors a new extent on its owners, and commits its row together with whatever
 * else the caller declares. If an owner is unavailable, the next member in the ranking stands in.
 *
 * Invariants: The row commits only after a quorum of nodes has synced the file and read it back,
 * and only while the stamp is not below the fence and the roster is unchanged.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/transact.h"
#include "src/placement/replicas.h"

/* Fails with ERR_STALE_ANCHOR, now or at the commit, if the fence has passed the stamp or the
 * roster has changed. */
MUST_USE bool extent_require_anchor(struct decision *decision, uint64_t stamp_ts,
                                    const struct roster *roster, struct error *err);

/* `record` supplies the generation, the CRC and the stacks. */
MUST_USE bool extent_write(struct replicas *replicas, uint64_t id, struct extent_record record,
                           struct slice body, decide_fn *decide, void *context, struct error *err);
