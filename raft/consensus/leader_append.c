/* This file carries a transaction from any node into an entry of the leader's log. The leader makes
 * entries only when the thread that writes the log is free, so all transactions that arrive during
 * one sync share the next. */
#include "keys/schema/hlc.h"
#include "raft/consensus/engine.h"
#include "src/base/clock.h"

enum {
    INBOX_BYTES_MAX = 256 * MIB,
    ENTRIES_PER_SYNC = 8,
};
G_STATIC_ASSERT(2 * BATCH_TXNS_MAX <= 1 << VERSIONSTAMP_POSITION_BITS);

struct waiting_batch {
    size_t txns;
    size_t len;
    char bytes[];
};

static bool accept_batch(void *context, struct slice bytes) {
    struct consensus *consensus = context;
    struct cursor cursor = {.rest = bytes};
    struct txn_id id;
    struct slice txn;
    size_t txns = 0;
    while (entry_next(&cursor, &id, &txn))
        txns++;
    /* An entry that cannot be parsed would stop every node. */
    if (cursor.failed || txns > BATCH_TXNS_MAX || consensus->inbox_bytes >= INBOX_BYTES_MAX)
        return false;
    struct waiting_batch *batch = g_malloc(sizeof *batch + bytes.len);
    batch->txns = txns;
    batch->len = bytes.len;
    memcpy(batch->bytes, bytes.ptr, bytes.len);
    g_queue_push_tail(&consensus->inbox, batch);
    consensus->inbox_bytes += bytes.len;
    g_cond_signal(&consensus->writer_work);
    return true;
}

static bool forward_batch(void *context, struct slice bytes) {
    struct consensus *consensus = context;
    g_autoptr(GString) body = g_string_sized_new(bytes.len + sizeof(uint64_t));
    codec_put_varint(body, consensus->raft.current_term);
    slice_append(body, bytes);
    return peers_post(consensus->settings.peers, consensus->leader_id, NOTICE_PROPOSE,
                      slice_of_string(body));
}

void leader_append_send_own(struct consensus *consensus) {
    uint64_t leader = engine_leader(consensus);
    struct proposals *proposals = consensus->settings.proposals;
    if (engine_is_cut_off(consensus))
        proposals_abandon(proposals, true);
    else if (leader)
        proposals_send(proposals, consensus->raft.current_term,
                       leader == consensus->id ? accept_batch : forward_batch, consensus);
}

void consensus_propose(struct consensus *consensus) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    leader_append_send_own(consensus);
}

bool leader_append_handle_batch(void *context, struct peer_request *request,
                                struct error *err G_GNUC_UNUSED) {
    struct consensus *consensus = context;
    uint64_t term = cursor_varint(&request->body);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    if (consensus->raft.state == RAFT_LEADER && term == consensus->raft.current_term)
        accept_batch(consensus, request->body.rest);
    return true;
}

/* Writes a live key after each family. A scan stops only at a live key, so without these it would
 * step over all the deleted rows of the next family. */
static void add_sentinels(struct txn *txn, struct arena *arena) {
    for (enum family family = 0; family < FAMILIES; family++)
        txn_set(txn, key_prefix_end(arena, family_prefix(family)), EMPTY_VALUE);
}

/* Queues the first entry of a new term. Reads wait for that entry, and each node learns from it
 * which of its transactions the previous leader dropped. */
void leader_append_begin_term(struct consensus *consensus) {
    AUTO_ARENA arena = {0};
    AUTO_TXN txn = {0};
    add_sentinels(&txn, &arena);
    txn_set(&txn, TERM_KEY, number_encode(&arena, consensus->raft.current_term));
    g_autoptr(GString) batch = g_string_new(NULL);
    entry_add(batch, (struct txn_id){0}, txn_bytes(&txn));
    accept_batch(consensus, slice_of_string(batch));
    leader_append_send_own(consensus);
}

void leader_append_drop_inbox(struct consensus *consensus) {
    g_queue_clear_full(&consensus->inbox, g_free);
    consensus->inbox_bytes = 0;
}

static uint64_t next_timestamp(struct consensus *consensus) {
    uint64_t now_ms = clock_monotonic_ms();
    uint64_t ts = hlc_next(consensus->last_ts, now_ms - consensus->last_ts_at_ms,
                           consensus->settings.wall_ms());
    consensus->last_ts = MAX(ts, applier_now(consensus->settings.applier));
    consensus->last_ts_at_ms = now_ms;
    return consensus->last_ts;
}

static void submit_entry(struct consensus *consensus) {
    g_autoptr(GString) entry = entry_begin(next_timestamp(consensus));
    for (size_t txns = 0;
         consensus->inbox.length && txns < BATCH_TXNS_MAX && entry->len < BATCH_BYTES_FULL;) {
        g_autofree struct waiting_batch *batch = g_queue_pop_head(&consensus->inbox);
        slice_append(entry, slice_at(batch->bytes, batch->len));
        consensus->inbox_bytes -= batch->len;
        txns += batch->txns;
    }
    engine_submit(consensus, RAFT_COMMAND, slice_of_string(entry));
}

static bool may_submit(struct consensus *consensus) {
    struct raft *raft = &consensus->raft;
    /* Few entries may be uncommitted, so that slow followers lead to larger entries rather than to
     * more. A new leader's first entry is exempt: the leader may have inherited any number of
     * uncommitted entries, and they commit only with an entry of its own term. */
    uint64_t last_index = journal_last_index(consensus->journal);
    bool has_room = last_index - raft->commit_index < INFLIGHT_ENTRIES / 2 ||
                    journal_term_at(consensus->journal, last_index) != raft->current_term;
    return raft->state == RAFT_LEADER && has_room && !consensus->is_handing_over &&
           !raft_transferee(raft);
}

void leader_append_fill_log(struct consensus *consensus) {
    for (int i = 0; i < ENTRIES_PER_SYNC && consensus->inbox.length && may_submit(consensus); i++)
        submit_entry(consensus);
}
