#include "raft/consensus/consensus.h"

#include "raft/consensus/engine.h"
#include "raft/state/state_transfer.h"
#include "src/base/clock.h"
#include "src/base/random.h"
#include "src/base/thread/thread.h"
#include "src/base/thread/worker.h"

enum {
    TRIM_INTERVAL_MS = 200
};

static void *write_loop(void *data) {
    struct consensus *consensus = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    while (!consensus->stopping) {
        uint64_t stored_index = journal_stored_index(consensus->journal);
        if (stored_index > consensus->raft.last_stored) {
            engine_step(consensus, (struct raft_event){.type = RAFT_PERSISTED_ENTRIES,
                                                       .persisted_entries = {stored_index}});
            g_cond_signal(&consensus->applier_work);
        }
        leader_append_fill_log(consensus);
        if (journal_has_changes(consensus->journal))
            journal_write(consensus->journal, &consensus->lock);
        else
            g_cond_wait(&consensus->writer_work, &consensus->lock);
    }
    return NULL;
}

static void tick(struct consensus *consensus) {
    engine_step(consensus, (struct raft_event){.type = RAFT_TIMEOUT});
    consensus->leaderless_ms = engine_leader(consensus) ? 0 : consensus->leaderless_ms + TICK_MS;
    leader_append_send_own(consensus);
    read_index_retry(consensus);
    if (consensus->inbox.length)
        g_cond_signal(&consensus->writer_work);
}

static void *tick_loop(void *data) {
    struct consensus *consensus = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    while (!consensus->stopping)
        if (!g_cond_wait_until(&consensus->ticker_work, &consensus->lock,
                               clock_deadline_us(TICK_MS)))
            tick(consensus);
    return NULL;
}

bool consensus_open(const struct consensus_settings *settings, struct consensus **out,
                    struct error *err) {
    struct consensus *consensus = g_new0(struct consensus, 1);
    struct peers *peers = settings->peers;
    consensus->settings = *settings;
    consensus->id = peers_own_hello(peers)->node_id;
    consensus->held_index = UINT64_MAX;
    consensus->sent_indexes = g_hash_table_new(NULL, NULL);
    consensus->last_ts_at_ms = clock_monotonic_ms();
    /* Rounds start at a random number, so that an answer to a request from before a restart is not
     * counted. */
    consensus->round.number = random_id() / 2;
    if (!bootstrap_open_journal(consensus, err)) {
        consensus_close(consensus);
        return false;
    }
    peers_handle(peers, NOTICE_RAFT, inbound_handle_raft, consensus);
    peers_handle(peers, NOTICE_COMMIT, inbound_handle_commit, consensus);
    peers_handle(peers, NOTICE_PROPOSE, leader_append_handle_batch, consensus);
    peers_handle(peers, NOTICE_ASK_TERM, read_index_handle_request, consensus);
    peers_handle(peers, NOTICE_TERM, read_index_handle_answer, consensus);
    peers_handle(peers, CALL_STATE, state_transfer_handle, settings->store);
    *out = consensus;
    return true;
}

uint64_t consensus_reach(struct consensus *consensus) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    return journal_reach(consensus->journal);
}

void consensus_start(struct consensus *consensus) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    bootstrap_start_raft(consensus);
    consensus->writer = thread_start("log", write_loop, consensus);
    consensus->applier = thread_start("apply", apply_loop_run, consensus);
    consensus->ticker = thread_start("tick", tick_loop, consensus);
    consensus->trimmer = worker_start("trim", TRIM_INTERVAL_MS, log_trim_run, consensus);
}

void consensus_interrupt(struct consensus *consensus) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    consensus->is_interrupted = true;
    applier_interrupt(consensus->settings.applier);
    leader_append_send_own(consensus);
    g_cond_broadcast(&consensus->round_ended);
}

static void stop_threads(struct consensus *consensus) {
    worker_stop(consensus->trimmer);
    g_mutex_lock(&consensus->lock);
    consensus->stopping = true;
    g_cond_signal(&consensus->writer_work);
    g_cond_signal(&consensus->applier_work);
    g_cond_signal(&consensus->ticker_work);
    g_mutex_unlock(&consensus->lock);
    g_thread_join(consensus->ticker);
    g_thread_join(consensus->applier);
    g_thread_join(consensus->writer);
}

void consensus_close(struct consensus *consensus) {
    if (!consensus)
        return;
    if (consensus->writer) {
        stop_threads(consensus);
        raft_close(&consensus->raft, NULL);
    }
    leader_append_drop_inbox(consensus);
    journal_close(consensus->journal);
    g_hash_table_unref(consensus->sent_indexes);
    g_free(consensus);
}
