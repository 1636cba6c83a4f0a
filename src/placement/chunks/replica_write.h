/* replica_write.h anchors an upload's chunks on their owners. If an owner is unavailable, the next
 * member in the chunk's ranking stands in for it.
 *
 * Invariants: The bytes of a chunk that has a count record are sent only to a node that lacks them,
 * unless the chunk has is_written_anew set.
 *
 * Threads: Any thread may call these functions. The nodes write in parallel, but on this node all
 * the work is done on the caller's thread. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/placement/replicas.h"

struct anchor_result {
    uint64_t anchor_ts;
    uint64_t roster_version; /* The commit must check that the roster still has this version. */
    bool is_degraded;        /* An owner, or one of this node's drives, lacks a chunk. */
    size_t holder_count;
    uint64_t holders[RUN_HOLDERS_MAX];
};

/* On success each chunk is durable on a quorum of active members. */
MUST_USE bool replica_write_anchor(struct replicas *replicas, const struct chunk *chunks,
                                   size_t count, struct anchor_result *result, struct error *err);
/* Starts a repair if the write was degraded. Call it after the commit, so that the repair sees the
 * upload's references. */
void replica_write_finish(struct replicas *replicas, const struct anchor_result *result);
