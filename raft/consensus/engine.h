/* engine.h: the inside of consensus.h, shared by the files that make it up.
 * Invariants: The term and the vote are on disk before any message that follows from them leaves.
 * Threads:    `lock` guards all that is not atomic. The functions here expect it to be held,
 *             unless they are handlers or the bodies of threads. */
#pragma once

#include "raft/consensus/consensus.h"
#include "raft/consensus/read_round.h"
#include "raft/log/journal.h"

enum {
    TICK_MS = 50,
    ELECTION_MS = 500, /* A follower stands after between one and two of these of silence. */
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
    /* While it is alone, an index that covers what other nodes ever acknowledged. Else 0. */
    _Atomic uint64_t alone_index;

    GMutex lock;
    GCond writer_work;
    GCond applier_work;
    GCond ticker_work;
    bool stopping;
    bool is_interrupted;
    struct raft raft;
    struct journal *journal;

    uint64_t leader_id; /* The leader of leader_term, which may be over. */
    uint64_t leader_term;
    uint64_t heard_leader_at_ms;
    uint64_t leaderless_ms;   /* Counted in ticks, so a pause of this process adds nothing. */
    uint64_t committed_index; /* In this log. A notice can put it ahead of libraft's. */
    uint64_t rumoured_index;  /* Committed, but maybe not in this log yet. */
    uint64_t announced_index; /* As leader: the last that followers were told of. */

    /* As leader: the batches that wait for an entry. */
    GQueue inbox;
    size_t inbox_bytes;
    GHashTable *sent_indexes; /* By follower: the last entry on its way, until it refuses one. */
    bool is_handing_over;
    uint64_t last_ts;
    uint64_t last_ts_at_ms;

    uint64_t synced_index;  /* The state on disk has applied this. */
    uint64_t wanted_index;  /* The leader's log starts after this, so the state must get there. */
    uint64_t wanted_source; /* That leader. */
    uint64_t transfers;
    uint64_t trimmed_at_ms;

    struct read_round round;
    bool is_round_running;
    bool is_round_wanted;
    uint64_t ended_round;
    uint64_t read_index; /* The result of that round. */
    GCond round_ended;
};

/* engine.c: gives libraft an event, and does what it asks for. A refusal ends the process. */
void engine_step(struct consensus *consensus, struct raft_event event);
void engine_submit(struct consensus *consensus, enum raft_entry_type type, struct slice bytes);
/* Takes a leader's word that its entry at this index, of its own term, is committed. */
void engine_note_commit(struct consensus *consensus, uint64_t index, uint64_t term);
/* It leads, and an entry of its term is committed. */
bool engine_is_established(struct consensus *consensus);
/* 0 unless the current term's is known, was heard lately and can be reached. */
uint64_t engine_leader(struct consensus *consensus);
bool engine_is_cut_off(const struct consensus *consensus);

/* inbound.c */
peer_handle_fn inbound_handle_raft;
peer_handle_fn inbound_handle_commit;

/* proposing.c */
peer_handle_fn leader_append_handle_batch;
void leader_append_begin_term(struct consensus *consensus);
void leader_append_drop_inbox(struct consensus *consensus);
void leader_append_send_own(struct consensus *consensus);
/* As leader, makes entries of what waits. */
void leader_append_fill_log(struct consensus *consensus);

/* reading.c */
peer_handle_fn read_index_handle_question;
peer_handle_fn read_index_handle_answer;
/* Asks again, if a round is running. */
void read_index_retry(struct consensus *consensus);

/* following.c: the body of the apply thread. */
void *apply_loop_run(void *data);

/* trim.c: the trimmer's job. */
void trim_run(void *data);

/* boot.c: opens the log, and later hands it to libraft. */
MUST_USE bool bootstrap_open_journal(struct consensus *consensus, struct error *err);
void bootstrap_start_raft(struct consensus *consensus);
