/* replica_write.h: anchors an upload's chunks on their owners, or on those that stand in for them.
 * Invariants: The bytes of a chunk that has a count record go only to a node that lacks them,
 *             unless it is to be written anew.
 * Threads:    Any. The nodes work side by side, but the caller's thread is the only one here. */
#pragma once

#include "keys/records/reference_record.h"
#include "src/placement/replicas.h"

struct anchor_result {
    uint64_t anchor_ts;
    uint64_t roster_version; /* The commit must check that the roster is still this one. */
    bool is_degraded;        /* An owner lacks a chunk. */
    size_t holder_count;
    uint64_t holders[RUN_HOLDERS_MAX];
};

/* On success each chunk is durable on a quorum of active members. */
MUST_USE bool replica_write_anchor(struct replicas *replicas, const struct chunk *chunks,
                                   size_t count, struct anchor_result *anchor_result,
                                   struct error *err);
/* Call after the commit, so that the repair which this starts sees its references. */
void replica_write_finish(struct replicas *replicas, const struct anchor_result *anchor_result);
