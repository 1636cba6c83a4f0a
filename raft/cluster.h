/* cluster.h: the replicated state: linearizable reads, transactions and the one clock.
 * Invariants: A committed transaction survives power loss, and every later read sees it.
 * Threads:    Any. Commits block until their outcome is known, for 20 s at most. */
#pragma once

#include "raft/overlay.h"

struct cluster;

struct cluster_settings {
    const char *folder; /* Holds meta/ and raft/. */
    uint64_t node_id;
    bool create;
    uint64_t (*wall_ms)(void);
    uint64_t witnessed_index; /* A log that ends before this entry is refused. */
    bool read_only;           /* The log is not opened, and every commit fails. */
};

/* Returns once the log is replayed and a first commit has set the clock. */
MUST_USE bool cluster_open(const struct cluster_settings *settings, struct cluster **out,
                           struct error *err);
/* No commit may be running. Accepts NULL. */
void cluster_close(struct cluster *cluster);

/* A snapshot with every transaction that was acknowledged before the call. */
struct snapshot *cluster_read(struct cluster *cluster);
/* True once every outcome is known, whatever it is. After a false, any may still commit. */
MUST_USE bool cluster_commit(struct cluster *cluster, const struct txn *txns, size_t count,
                             struct outcome *outcomes, struct error *err);
/* Turns any verdict but TXN_COMMITTED into an error. */
MUST_USE bool outcome_require(const struct outcome *outcome, struct error *err);

/* The replicated time. It never runs ahead of the next commit's. */
uint64_t cluster_now(struct cluster *cluster);
uint64_t cluster_node_id(const struct cluster *cluster);
struct progress cluster_progress(struct cluster *cluster);
/* The watcher runs on the apply thread and must not block. A zeroed one ends the watching. */
void cluster_watch(struct cluster *cluster, struct row_watcher watcher);
/* For compaction only: the state changes by transactions alone. */
struct store *cluster_store(struct cluster *cluster);
