/* This file holds the apply thread, which brings the state up to the commit index. It applies
 * entries from the log, or copies a peer's state if the leader no longer has the entries. */
#include "raft/consensus/engine.h"
#include "raft/state/divergence.h"
#include "raft/state/state_transfer.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/store/corruption.h"

enum {
    /* Entries that wait are applied as one batch, up to about this size. */
    APPLY_BATCH_BYTES = MIB,
    APPLY_BATCH_ENTRIES = 256,
    TRANSFER_RETRY_MS = 500,
    DIVERGENCE_POLL_MS = 20,
};

static uint64_t applied_index(struct consensus *consensus) {
    return applier_progress(consensus->settings.applier).index;
}

/* Only entries that are on this node's disk are applied. After a power cut, the node would refuse
 * to start with a state that is ahead of its log. */
static uint64_t applicable_index(const struct consensus *consensus) {
    return MIN(consensus->committed_index, journal_stored_index(consensus->journal));
}

static enum divergence_verdict judge_divergence(struct consensus *consensus, uint64_t index) {
    struct peers *peers = consensus->settings.peers;
    peers_set_gauge(peers, GAUGE_DOUBTED_INDEX, index);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    const struct raft_configuration *group = &consensus->raft.configuration;
    g_autofree struct divergence_view *members = g_new(struct divergence_view, group->n);
    for (size_t i = 0; i < group->n; i++) {
        struct peer_status peer = peers_status(peers, group->servers[i].id);
        members[i] = (struct divergence_view){
            .applied_index = peer.gauges[GAUGE_APPLIED_INDEX],
            .doubted_index = peer.gauges[GAUGE_DOUBTED_INDEX],
            .is_up = peer.is_up,
            .is_voter = group->servers[i].role == RAFT_VOTER,
            .is_copying = peer.gauges[GAUGE_IS_COPYING],
        };
    }
    return divergence_judge(index, members, group->n);
}

/* Runs without the lock. While the verdict is DIVERGENCE_OPEN the entry stays unapplied, so the
 * loop comes back to it. */
static void apply_doubted(struct consensus *consensus, const struct committed *entry) {
    uint64_t index = applied_index(consensus) + 1;
    enum divergence_verdict verdict = judge_divergence(consensus, index);
    if (verdict == DIVERGENCE_SHARED) {
        applier_apply(consensus->settings.applier, entry, 1);
    } else if (verdict == DIVERGENCE_OPEN) {
        clock_sleep(DIVERGENCE_POLL_MS);
    } else {
        g_autofree char *cause = g_strdup_printf(
            "log entry %" PRIu64 " needs a row that is wrong here, and right on a peer", index);
        corruption_report(STORE_METADATA, cause);
        log_fatal("%s", cause);
    }
}

static void apply_next(struct consensus *consensus) {
    struct committed entries[APPLY_BATCH_ENTRIES];
    size_t count = 0;
    size_t bytes = 0;
    for (uint64_t index = applied_index(consensus) + 1;
         index <= applicable_index(consensus) && count < APPLY_BATCH_ENTRIES &&
         bytes < APPLY_BATCH_BYTES;
         index++) {
        const struct log_slot *slot = journal_slot(consensus->journal, index);
        entries[count].term = slot->term;
        entries[count].bytes = slot->type == RAFT_COMMAND ? log_slot_read(slot) : NULL;
        count++;
        bytes += slot->len;
    }
    g_mutex_unlock(&consensus->lock);
    if (applier_apply_certain(consensus->settings.applier, entries, count) == 0)
        apply_doubted(consensus, &entries[0]);
    for (size_t i = 0; i < count; i++)
        g_bytes_unref(entries[i].bytes);
    g_mutex_lock(&consensus->lock);
}

static void note_copied_index(struct consensus *consensus, uint64_t index) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    journal_note_copied_index(consensus->journal, index);
    g_cond_signal(&consensus->writer_work);
}

/* Runs without the lock. */
static bool copy_state(struct consensus *consensus, uint64_t source, uint64_t least_index) {
    const struct consensus_settings *settings = &consensus->settings;
    log_info("this node is behind the log, and copies the state of node " ID_FORMAT, source);
    peers_set_gauge(settings->peers, GAUGE_IS_COPYING, true);
    uint64_t index;
    struct error err;
    const char *folder = store_path(settings->store);
    if (!state_transfer_download(settings->peers, source, least_index, folder, &index, &err)) {
        log_warning("cannot copy the state: %s", err.cause);
        clock_sleep(TRANSFER_RETRY_MS);
        return false;
    }
    note_copied_index(consensus, index);
    if (!state_transfer_install(settings->store, &err))
        log_fatal("%s", err.cause);
    applier_note_replaced(settings->applier);
    log_info("the state is copied, up to entry %" PRIu64, index);
    return true;
}

/* Makes the state on disk reach the leader's snapshot, by a copy if necessary. If the copy fails,
 * the leader's next InstallSnapshot message starts another. */
static void catch_up_to_snapshot(struct consensus *consensus) {
    uint64_t index = consensus->snapshot_index;
    uint64_t source = consensus->snapshot_source;
    g_mutex_unlock(&consensus->lock);
    bool has_copied = applied_index(consensus) < index && copy_state(consensus, source, index);
    uint64_t synced_index = applier_sync(consensus->settings.applier);
    g_mutex_lock(&consensus->lock);
    consensus->synced_index = MAX(consensus->synced_index, synced_index);
    consensus->transfers += has_copied;
    consensus->snapshot_index = 0;
}

static void update_gauges(struct consensus *consensus) {
    struct peers *peers = consensus->settings.peers;
    uint64_t index = applied_index(consensus);
    peers_set_gauge(peers, GAUGE_APPLIED_INDEX, index);
    if (index + INFLIGHT_ENTRIES >= consensus->heard_commit_index)
        peers_set_gauge(peers, GAUGE_IS_COPYING, false);
}

void *apply_loop_run(void *data) {
    struct consensus *consensus = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    while (!consensus->stopping) {
        update_gauges(consensus);
        if (consensus->snapshot_index) {
            catch_up_to_snapshot(consensus);
        } else if (applied_index(consensus) < applicable_index(consensus)) {
            apply_next(consensus);
            leader_append_send_own(consensus);
        } else {
            g_cond_wait(&consensus->applier_work, &consensus->lock);
        }
    }
    return NULL;
}
