/* apply.h runs one transaction against the state, and leaves its changes in an overlay. The applier
 * calls it for each transaction in a committed entry.
 *
 * Invariants: The outcome depends only on the arguments and the state, so all replicas agree on it.
 * A transaction that this build cannot parse ends the process.
 *
 * Threads: Only the thread that applies entries calls this. */
#pragma once

#include "raft/state/overlay.h"

/* `txn` is borrowed until the overlay is freed. */
struct outcome apply_txn(struct overlay *overlay, struct slice txn, uint64_t versionstamp,
                         uint64_t commit_ts);
