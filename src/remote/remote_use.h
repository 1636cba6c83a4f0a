/* remote_use.h finds the buckets that have rows of replication, and the remote that each one uses.
 *
 * Invariants: It costs one seek for each such bucket, however long its queue is.
 *
 * Threads: This module keeps no state, so any thread may call it. */
#pragma once

#include "keys/records/remote/replication_record.h"
#include "src/object/bucket.h"

struct remote_use {
    struct slice bucket;
    struct slice bucket_scope;
    /* Its `remote_serial` is 0 if the bucket has no rules, or has been deleted. */
    struct replication_state state;
};

/* Appends a struct remote_use for each, in order of name. Their slices are in the arena. */
MUST_USE bool remote_list_uses(struct snapshot *snapshot, struct arena *arena, GArray *out,
                               struct error *err);
