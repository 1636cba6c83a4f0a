/* extent_write.h cuts a new extent into shards, anchors those on their drives, and commits its row
 * together with whatever else the caller declares. If a drive fails, another stands in.
 *
 * Invariants: The row commits only after every shard that it names has been synced and read back,
 * and only while the stamp is not below the fence and the roster is unchanged. One id has one
 * geometry: if that has to change, the write fails, and the next attempt has a new id.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/transact.h"
#include "src/placement/replicas.h"

/* Fails with ERR_STALE_ANCHOR, now or at the commit, if the fence has passed the stamp or the
 * roster has changed. */
MUST_USE bool extent_require_anchor(struct decision *decision, uint64_t stamp_ts,
                                    const struct roster *roster, struct error *err);

/* `record` supplies the generation and the stacks. If its layout is set, that is of an extent which
 * this one replaces only for its geometry, and the write fails unless it survives as much. */
MUST_USE bool extent_write(struct replicas *replicas, uint64_t id, struct extent_record record,
                           struct slice body, decide_fn *decide, void *context, struct error *err);
