/* transact.h: how a handler changes the state: it reads a snapshot and declares intents, which
 * commit together or not at all.
 * Invariants: A failed check reruns the handler on a fresh snapshot, so whatever it decides or
 *             refuses holds at one moment of the call. It must therefore be safe to rerun. */
#pragma once

#include "raft/cluster.h"

/* All of it lasts for one run of the handler. */
struct decision {
    struct snapshot *snapshot;
    struct arena *arena;
    struct txn *txn;
};

typedef bool decide_fn(struct decision *decision, void *context, struct error *err);

/* A decision that writes nothing is a read, and commits nothing. */
MUST_USE bool cluster_transact(struct cluster *cluster, decide_fn *decide, void *context,
                               struct error *err);

/* The same, but an answer without a commit may come from an old state. It is for a background job
 * that looks for work, and for a caller that has caught up already. */
MUST_USE bool cluster_transact_as_is(struct cluster *cluster, decide_fn *decide, void *context,
                                     struct error *err);

struct task {
    void *context;
    uint64_t versionstamp; /* Of its commit, if it has made one. */
    struct error err;
    bool succeeded;
};

/* A transaction for each task. They stand or fall alone, but share the log's syncs. */
void cluster_transact_each(struct cluster *cluster, decide_fn *decide, struct task *tasks,
                           size_t count);

/* Reads a row, and makes the commit depend on its staying as it is. */
MUST_USE bool decision_read(struct decision *decision, struct slice key, struct row *out,
                            struct error *err);
