/* engine.h holds the internals of consensus.h: the struct and the functions that the files of this
 * folder share. Every event reaches libraft through engine_step.
 *
 * A Raft snapshot carries no data here, only an index, a term and the group. A follower that is
 * behind the snapshot downloads the state separately, with raft/state/state_transfer.h.
 *
 * Invariants: The term and the vote are on disk before any message that depends on them is sent.
 *
 * Threads: `lock` guards every field that changes and is not atomic. The functions here expect it
 * to be held, except for the handlers, the bodies of threads, and bootstrap_open_journal. */
#pragma once

#include "raft/consensus/consensus.h"
#include "raft/consensus/read_round.h"
#include "raft/log/journal.h"

enum {
    TICK_MS = 50,
    ELECTION_MS = 500, /* A follower starts an election after one to two times this much silence. */
    /* With no leader for this long, requests fail at once rather than wait. */
    LEADERLESS_MS = 4000,
    APPEND_BYTES_FULL = 8 * MIB,
    INFLIGHT_ENTRIES = 32,
};

struct consensus {
    struct consensus_settings settings;
    uint64_t id;
    GThread *writer;
    GThread *applier;
    GThread *ticker;
    struct worker *trimmer;
    /* While this node is the whole group, an index that covers all that other nodes ever
     * acknowledged. Otherwise 0. */
    _Atomic uint64_t alone_index;

    GMutex lock;
    GCond writer_work;
    GCond applier_work;
    GCond ticker_work;
    bool stopping;
    bool is_interrupted;
    struct raft raft;
    struct journal *journal;

    uint64_t leader_id; /* The leader of leader_term, which may be a past term. */
    uint64_t leader_term;
    uint64_t heard_leader_at_ms;
    uint64_t leaderless_ms; /* Counted in ticks, so a pause of this process adds nothing. */
    /* The last entry of this log that is known to be committed. A NOTICE_COMMIT can put it ahead of
     * libraft's commit index. */
    uint64_t committed_index;
    uint64_t heard_commit_index; /* The highest commit index heard of, maybe beyond this log. */
    uint64_t announced_index;    /* As leader: the last commit index sent to the followers. */

    /* As leader: the batches of transactions that wait to be put into an entry. */
    GQueue inbox;
    size_t inbox_bytes;
    /* For each follower's id, the last entry sent to it. It is forgotten when the follower rejects
     * an append. */
    GHashTable *sent_indexes;
    bool is_handing_over;
    uint64_t last_ts;
    uint64_t last_ts_at_ms;

    uint64_t synced_index; /* The state on disk has applied this entry. */
    /* The leader's log starts after this entry, so the state must be brought up to it. 0 if no
     * snapshot is pending. */
    uint64_t snapshot_index;
    uint64_t snapshot_source; /* The leader that sent that snapshot. */
    uint64_t transfers;
    uint64_t trimmed_at_ms;
    uint64_t held_index; /* See consensus_hold_log. */
    struct log_keeper keeper;

    struct read_round round;
    bool is_round_running;
    bool is_round_wanted;
    uint64_t ended_round;
    uint64_t read_index; /* The result of ended_round. */
    GCond round_ended;
};

/* In engine.c. Gives libraft an event, and does what libraft asks for in return. If libraft refuses
 * the event, the process ends. */
void engine_step(struct consensus *consensus, struct raft_event event);
void engine_submit(struct consensus *consensus, enum raft_entry_type type, struct slice bytes);
/* Records a leader's report that its entry at `index`, of its own term `term`, is committed. */
void engine_note_commit(struct consensus *consensus, uint64_t index, uint64_t term);
/* Returns true if this node leads and an entry of its term is committed. */
bool engine_is_established(struct consensus *consensus);
/* Returns the id of the current term's leader, or 0 unless that leader is known, was heard from
 * lately and is up. */
uint64_t engine_leader(struct consensus *consensus);
/* Returns true if requests should fail at once: there has long been no leader, or
 * consensus_interrupt was called and this node is not the whole group. */
bool engine_is_cut_off(const struct consensus *consensus);

/* In inbound.c. */
peer_handle_fn inbound_handle_raft;
peer_handle_fn inbound_handle_commit;

/* In leader_append.c. */
peer_handle_fn leader_append_handle_batch;
void leader_append_begin_term(struct consensus *consensus);
void leader_append_drop_inbox(struct consensus *consensus);
/* Passes this node's unsent proposals to the leader, or abandons all proposals if it is cut off. */
void leader_append_send_own(struct consensus *consensus);
/* As leader, turns the batches in the inbox into entries. */
void leader_append_fill_log(struct consensus *consensus);

/* In read_index.c. */
peer_handle_fn read_index_handle_request;
peer_handle_fn read_index_handle_answer;
/* Asks the voters for their terms again, if a round is running. */
void read_index_retry(struct consensus *consensus);

/* In apply_loop.c. This is the body of the apply thread. */
void *apply_loop_run(void *data);

/* In log_trim.c. This is the trimmer's periodic job. */
void log_trim_run(void *data);

/* In bootstrap.c. The first opens the log, and the second later hands it to libraft. */
MUST_USE bool bootstrap_open_journal(struct consensus *consensus, struct error *err);
void bootstrap_start_raft(struct consensus *consensus);
