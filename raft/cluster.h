/* cluster.h: the replicated state: linearizable reads, transactions, the roster and the one clock.
 * Invariants: A committed transaction survives power loss, and every later read on any node sees
 *             it. Without a quorum, reads and commits fail within seconds.
 * Threads:    Any. */
#pragma once

#include "raft/consensus/consensus.h"
#include "raft/format_state.h"
#include "raft/state/waiters.h"

struct cluster;

struct cluster_settings {
    const char *folder;  /* Holds meta/ and raft/. */
    struct peers *peers; /* It names this node, and must outlive the cluster. */
    enum consensus_origin origin;
    uint64_t (*wall_ms)(void);
    uint64_t watermark_index; /* A log that ends before this entry is refused. */
    uint64_t retention_bytes; /* The log that is kept for a member that is down. */
    struct format_settings format;
    bool read_only; /* The log is not opened: every commit fails, and reads may be stale. */
};

/* Nothing is applied until cluster_start, so that a watcher misses nothing. */
MUST_USE bool cluster_open(const struct cluster_settings *settings, struct cluster **out,
                           struct error *err);
void cluster_start(struct cluster *cluster);
/* As offline_replay_run, on a cluster that is read-only. */
MUST_USE bool cluster_replay_offline(struct cluster *cluster, const char *folder,
                                     uint64_t watermark_index, struct error *err);
/* No commit may be running, and the peers must be stopped. Accepts NULL. */
void cluster_close(struct cluster *cluster);

/* On success this node has applied every transaction that was acknowledged before the call, and
 * *index is at or above the last of them. */
MUST_USE bool cluster_catch_up(struct cluster *cluster, uint64_t *index, struct error *err);
/* A snapshot with every transaction that was acknowledged before the call. */
MUST_USE bool cluster_read(struct cluster *cluster, struct snapshot **out, struct error *err);
/* A snapshot of what this node has applied, which may be old. It needs no quorum. */
struct snapshot *cluster_peek(struct cluster *cluster);
/* True once every outcome is known, whatever it is. After a false, any may still commit. */
MUST_USE bool cluster_commit(struct cluster *cluster, const struct txn *txns, size_t count,
                             struct outcome *outcomes, struct error *err);
/* Turns any verdict but TXN_COMMITTED into an error. */
MUST_USE bool outcome_require(const struct outcome *outcome, struct error *err);

/* The roster as this node has applied it. It is shared: give it up with roster_unref. */
const struct roster *cluster_roster(struct cluster *cluster);
void roster_unref(const struct roster *roster);
typedef const struct roster roster_t;
static inline void roster_unref_at(roster_t **roster) {
    roster_unref(*roster);
}
#define AUTO_ROSTER AUTO(roster_unref_at) roster_t *

/* What this node may write and send. It only rises, so a transaction need not check it. */
enum format_level cluster_format(const struct cluster *cluster);
struct format_state *cluster_format_state(struct cluster *cluster);

/* The replicated time, as far as this node can tell. */
uint64_t cluster_now(struct cluster *cluster);
uint64_t cluster_node_id(const struct cluster *cluster);
struct progress cluster_progress(struct cluster *cluster);
bool cluster_is_leader(struct cluster *cluster);
/* Zeroed, with ROLE_STANDBY, on a node that is read-only. */
void cluster_read_status(struct cluster *cluster, struct consensus_status *out);
/* The watcher runs on the apply thread and must not block. A zeroed one ends the watching. */
void cluster_watch(struct cluster *cluster, struct row_watcher watcher);
struct waiters *cluster_waiters(const struct cluster *cluster);
struct peers *cluster_peers(const struct cluster *cluster);
/* NULL on a node that is read-only. */
struct consensus *cluster_consensus(const struct cluster *cluster);
/* For compaction only: the state changes by transactions alone. */
struct store *cluster_store(struct cluster *cluster);
