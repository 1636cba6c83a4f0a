/* hot_key.h commits the concurrent writes of one key together. While one commit for a key is under
 * way, this node's other writers of that key gather, and then go to the log as one txn_chain.
 *
 * Invariants: The result is as that of cluster_transact, to which every writer falls back that
 * cannot join the others.
 *
 * Threads: Any thread may call this. The handler may run on another caller's thread. */
#pragma once

#include "raft/transact.h"

/* `key` only chooses which writers gather, and need not be a row's. */
MUST_USE bool hot_key_transact(struct cluster *cluster, struct slice key, decide_fn *decide,
                               void *context, struct error *err);
