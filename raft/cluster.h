/* cluster.h is how the rest of Talus uses the replicated metadata, which is called the state. It
 * offers linearizable reads, transactions, the roster and the replicated clock. A single node is a
 * cluster of one. Most writers go through transact.h, which retries after a conflict.
 *
 * Invariants: A committed transaction survives power loss, and every later read on any node sees
 * it. Without a quorum, reads and commits fail within seconds.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/consensus/consensus.h"
#include "raft/format_state.h"
#include "raft/state/waiters.h"

struct cluster;

struct cluster_settings {
    const char *folder;  /* Holds meta/ and raft/. */
    struct peers *peers; /* Supplies this node's id, and must outlive the cluster. */
    enum consensus_origin origin;
    uint64_t (*wall_ms)(void);
    uint64_t watermark_index; /* A log that ends before this entry is refused. */
    uint64_t retention_bytes; /* How much log is kept for a member that is down. */
    struct format_settings format;
    bool read_only; /* The log is not opened: every commit fails, and reads may be stale. */
    /* For a command that works on a state with one thread. The state has applied some entry, and
     * has no roster: this node is the only member. There is no log, so a commit is applied at once
     * by applier_apply_unlogged, and is durable only after cluster_close. */
    bool is_unlogged;
};

/* Nothing is applied until cluster_start, so that a watcher misses nothing. */
MUST_USE bool cluster_open(const struct cluster_settings *settings, struct cluster **out,
                           struct error *err);
void cluster_start(struct cluster *cluster);
/* Applies the rest of the log to a read-only cluster, as offline_replay_run does. */
MUST_USE bool cluster_replay_offline(struct cluster *cluster, const char *folder,
                                     uint64_t watermark_index, struct error *err);
/* No commit may be running, and the peers must be stopped. Accepts NULL. */
void cluster_close(struct cluster *cluster);

/* On success this node has applied every transaction that was acknowledged before the call, and
 * *index is at or above the last of them. */
MUST_USE bool cluster_catch_up(struct cluster *cluster, uint64_t *index, struct error *err);
/* Takes a snapshot that includes every transaction that was acknowledged before the call. */
MUST_USE bool cluster_read(struct cluster *cluster, struct snapshot **out, struct error *err);
/* Takes a snapshot of what this node has applied, which may be stale. It needs no quorum. */
struct snapshot *cluster_peek(struct cluster *cluster);
/* Returns true once every outcome is known, whether or not the transactions committed. After a
 * failure, any of them may still commit. */
MUST_USE bool cluster_commit(struct cluster *cluster, const struct txn *txns, size_t count,
                             struct outcome *outcomes, struct error *err);
/* Turns any verdict but TXN_COMMITTED into an error. */
MUST_USE bool outcome_require(const struct outcome *outcome, struct error *err);

/* Returns the roster as this node has applied it. It is shared, so drop it with roster_unref. */
const struct roster *cluster_roster(struct cluster *cluster);
void roster_unref(const struct roster *roster);
typedef const struct roster roster_t;
static inline void roster_unref_at(roster_t **roster) {
    roster_unref(*roster);
}
#define AUTO_ROSTER AUTO(roster_unref_at) roster_t *

/* Returns the format level at which this node may write and send. The level only rises, so a
 * transaction need not check it. */
enum format_level cluster_format(const struct cluster *cluster);
struct format_state *cluster_format_state(struct cluster *cluster);

/* The replicated time, as far as this node can tell. */
uint64_t cluster_now(struct cluster *cluster);
uint64_t cluster_node_id(const struct cluster *cluster);
struct progress cluster_progress(struct cluster *cluster);
bool cluster_is_leader(struct cluster *cluster);
/* On a read-only node the status is zeroed, with ROLE_STANDBY. */
void cluster_read_status(struct cluster *cluster, struct consensus_status *out);
/* Sets the one watcher of changed rows, which is collection's. It runs on the apply thread and must
 * not block. A zeroed watcher ends the watching. */
void cluster_watch(struct cluster *cluster, struct row_watcher watcher);
struct waiters *cluster_waiters(const struct cluster *cluster);
struct peers *cluster_peers(const struct cluster *cluster);
bool cluster_is_read_only(const struct cluster *cluster);
/* NULL on a node that is read-only, and on one that has no log. */
struct consensus *cluster_consensus(const struct cluster *cluster);
/* Do not write through this store: the state changes only by transactions. It is for compaction,
 * verification and local reads. */
struct store *cluster_store(struct cluster *cluster);
