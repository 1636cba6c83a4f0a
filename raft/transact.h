/* transact.h is how a handler changes the state. The handler reads a snapshot and declares a
 * transaction, whose operations commit together or not at all.
 *
 * Invariants: If a check fails, the handler runs again on a fresh snapshot, so whatever it decides
 * or refuses holds at one moment during the call. A handler must therefore be safe to run again.
 *
 * Threads: Any thread may call these functions. The handler runs on the calling thread. */
#pragma once

#include "raft/cluster.h"

/* These fields are valid for one run of the handler. */
struct decision {
    struct snapshot *snapshot;
    struct arena *arena;
    struct txn *txn;
};

typedef bool decide_fn(struct decision *decision, void *context, struct error *err);

/* A decision that writes nothing is a read, and commits nothing. */
MUST_USE bool cluster_transact(struct cluster *cluster, decide_fn *decide, void *context,
                               struct error *err);

/* Like cluster_transact, but a decision that commits nothing may be based on a stale state. This
 * suits a background job that looks for work, and a caller that has caught up already. */
MUST_USE bool cluster_transact_as_is(struct cluster *cluster, decide_fn *decide, void *context,
                                     struct error *err);

struct task {
    void *context;
    uint64_t versionstamp; /* The versionstamp of the task's commit, if it made one. */
    struct error err;
    bool succeeded;
};

/* Runs one transaction for each task. They succeed or fail independently, but share the log's
 * syncs. */
void cluster_transact_each(struct cluster *cluster, decide_fn *decide, struct task *tasks,
                           size_t count);

/* Reads a row, and adds a check that the row is still unchanged at the commit. */
MUST_USE bool decision_read(struct decision *decision, struct slice key, struct row *out,
                            struct error *err);
