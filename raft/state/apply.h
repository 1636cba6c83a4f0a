/* apply.h: runs one transaction against the state.
 * Invariants: The outcome depends on the arguments and the state alone, so replicas agree.
 *             A transaction that this build cannot parse ends the process. */
#pragma once

#include "raft/state/overlay.h"

/* `txn` is borrowed until the overlay is freed. */
struct outcome apply_txn(struct overlay *overlay, struct slice txn, uint64_t versionstamp,
                         uint64_t commit_ts);
