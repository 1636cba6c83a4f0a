/* This file bounds the size of the log. Entries are dropped once the state on disk has applied
 * them, unless a member still needs them. For such a member they are kept up to a limit, beyond
 * which it has to copy the state. A purge drops them whoever needs them. */
#include "raft/consensus/engine.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"

enum {
    /* A trim costs a sync of the state, so it waits until this much can be dropped. */
    DUE_ENTRIES = 8192,
    DUE_BYTES = 16 * MIB,
    /* After QUIET_MS without a trim, this smaller amount is enough. */
    QUIET_BYTES = 256 * KIB,
    QUIET_MS = 5000,
    KEPT_BYTES_FOR_LIVE = 512 * MIB,
    KEPT_ENTRIES_MAX = 1000000,
    COPIER_PATIENCE_MS = 30000,
    SEAL_PATIENCE_MS = 500,
    PURGE_POLL_MS = 5,
    PURGE_ROOM_BYTES = MIB, /* For the new segment. */
    /* How long a purge waits for this node's own entries to be applied, and then for its disk. */
    PURGE_PATIENCE_MS = 10000,
};

/* A member that is copying the state needs the entries that follow the copy, or it would have to
 * copy again. */
#define KEPT_BYTES_FOR_COPIER (4 * GIB)

static uint64_t bytes_kept_for(const struct peer_status *member) {
    bool was_just_up =
        member->is_up || clock_monotonic_ms() - member->since_ms < COPIER_PATIENCE_MS;
    if (member->gauges[GAUGE_IS_COPYING] && was_just_up)
        return KEPT_BYTES_FOR_COPIER;
    return member->is_up ? KEPT_BYTES_FOR_LIVE : 0;
}

/* Returns the lowest base that leaves at most `kept_bytes` in the log. */
static uint64_t base_for(const struct journal *journal, uint64_t kept_bytes) {
    uint64_t last_index = journal_last_index(journal);
    uint64_t index = last_index;
    for (const struct log_slot *slot; (slot = journal_slot(journal, index)); index--) {
        if (slot->len > kept_bytes || last_index - index >= KEPT_ENTRIES_MAX)
            break;
        kept_bytes -= slot->len;
    }
    return index;
}

/* Returns the last entry that this node itself has no more use for. */
static uint64_t settled_index(struct consensus *consensus) {
    uint64_t index = MIN(consensus->raft.commit_index, consensus->raft.last_stored);
    return MIN(index, applier_progress(consensus->settings.applier).index);
}

static uint64_t unneeded_index(struct consensus *consensus) {
    const struct consensus_settings *settings = &consensus->settings;
    const struct raft_configuration *group = &consensus->raft.configuration;
    uint64_t index = MIN(settled_index(consensus), consensus->held_index);
    for (size_t i = 0; i < group->n; i++) {
        struct peer_status member = peers_status(settings->peers, group->servers[i].id);
        uint64_t applied_index = member.gauges[GAUGE_APPLIED_INDEX];
        if (group->servers[i].id == consensus->id || applied_index >= index)
            continue;
        uint64_t kept_bytes = MAX(settings->retention_bytes, bytes_kept_for(&member));
        index = MIN(index, MAX(applied_index, base_for(consensus->journal, kept_bytes)));
    }
    return index;
}

static bool is_due(const struct consensus *consensus, uint64_t index) {
    uint64_t base_index = journal_base(consensus->journal)->index;
    /* The base is never entry 1, because the leader would then send a new member neither that entry
     * nor a snapshot. */
    if (index <= MAX(base_index, 1))
        return false;
    if (index - base_index >= DUE_ENTRIES)
        return true;
    uint64_t bytes = 0;
    for (; index > base_index; index--)
        bytes += journal_slot(consensus->journal, index)->len;
    bool is_quiet = clock_monotonic_ms() - consensus->trimmed_at_ms >= QUIET_MS;
    return bytes >= (is_quiet ? MIN(QUIET_BYTES, consensus->settings.retention_bytes) : DUE_BYTES);
}

static void move_base(struct consensus *consensus, uint64_t index) {
    journal_trim(consensus->journal, index);
    const struct journal_base *base = journal_base(consensus->journal);
    struct raft_snapshot_metadata snapshot = {base->index, base->term,
                                              group_decode(slice_of_bytes(base->group.bytes)),
                                              base->group.index};
    engine_step(consensus, (struct raft_event){.type = RAFT_SNAPSHOT, .snapshot = {snapshot, 0}});
    consensus->trimmed_at_ms = clock_monotonic_ms();
    g_cond_signal(&consensus->writer_work);
}

/* Releases the lock while it syncs the state. */
static void trim_through(struct consensus *consensus, uint64_t index) {
    g_mutex_unlock(&consensus->lock);
    uint64_t synced_index = applier_sync(consensus->settings.applier);
    g_mutex_lock(&consensus->lock);
    consensus->synced_index = MAX(consensus->synced_index, synced_index);
    index = MIN(index, consensus->held_index);
    if (index > journal_base(consensus->journal)->index)
        move_base(consensus, index);
}

void log_trim_run(void *data) {
    struct consensus *consensus = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    uint64_t index = unneeded_index(consensus);
    if (is_due(consensus, index))
        trim_through(consensus, index);
}

static bool is_needed_by_live_member(struct consensus *consensus, uint64_t index) {
    const struct raft_configuration *group = &consensus->raft.configuration;
    for (size_t i = 0; i < group->n; i++) {
        struct peer_status member = peers_status(consensus->settings.peers, group->servers[i].id);
        if (group->servers[i].id != consensus->id && member.is_up &&
            member.gauges[GAUGE_APPLIED_INDEX] < index)
            return true;
    }
    return false;
}

/* Sleeps without the lock. Returns false once the wait must end. */
static bool pause_purge(struct consensus *consensus, gint64 deadline_us, const atomic_bool *stop) {
    g_mutex_unlock(&consensus->lock);
    clock_sleep(PURGE_POLL_MS);
    g_mutex_lock(&consensus->lock);
    return !*stop && clock_deadline_us(0) < deadline_us;
}

/* Lowers *index if a new leader has meanwhile cut the log short. */
static bool wait_until_settled(struct consensus *consensus, uint64_t *index,
                               const atomic_bool *stop, struct error *err) {
    gint64 deadline_us = clock_deadline_us(PURGE_PATIENCE_MS);
    do {
        *index = MIN(*index, journal_last_index(consensus->journal));
        if (settled_index(consensus) >= *index)
            return true;
    } while (pause_purge(consensus, deadline_us, stop));
    return error_set(err, ERR_NO_QUORUM, "this node has not applied entry %" PRIu64, *index);
}

static bool renew_copies(struct consensus *consensus, struct error *err) {
    struct log_keeper keeper = consensus->keeper;
    g_mutex_unlock(&consensus->lock);
    bool is_renewed = !keeper.renew || keeper.renew(keeper.tap.context, err);
    g_mutex_lock(&consensus->lock);
    return is_renewed;
}

bool consensus_purge_log(struct consensus *consensus, uint64_t member_patience_ms,
                         const atomic_bool *stop, struct error *err) {
    g_autofree char *folder = g_build_filename(consensus->settings.folder, "raft", NULL);
    if (!disk_require(folder, PURGE_ROOM_BYTES, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    struct journal *journal = consensus->journal;
    uint64_t index = journal_last_index(journal);
    /* Entry 1 holds only the group, and is never the base: see is_due. */
    if (index <= 1)
        return true;
    uint64_t segment = journal_seal(journal);
    g_cond_signal(&consensus->writer_work);
    if (!wait_until_settled(consensus, &index, stop, err) || !renew_copies(consensus, err))
        return false;
    gint64 deadline_us = clock_deadline_us(member_patience_ms);
    while (index > journal_base(journal)->index && is_needed_by_live_member(consensus, index))
        if (!pause_purge(consensus, deadline_us, stop))
            break;
    if (*stop)
        return error_set(err, ERR_UNAVAILABLE, "it was interrupted");
    if (index > MAX(journal_base(journal)->index, 1))
        trim_through(consensus, index);
    deadline_us = clock_deadline_us(PURGE_PATIENCE_MS);
    while (journal_has_segment_before(journal, segment))
        if (!pause_purge(consensus, deadline_us, stop))
            return error_set(err, ERR_UNAVAILABLE, "its old segments are not removed yet");
    return true;
}

struct journal_span consensus_set_keeper(struct consensus *consensus, struct log_keeper keeper) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    consensus->keeper = keeper;
    return journal_set_tap(consensus->journal, keeper.tap);
}

uint64_t consensus_hold_log(struct consensus *consensus, uint64_t index) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    consensus->held_index = index;
    return journal_base(consensus->journal)->index;
}

void consensus_seal_log(struct consensus *consensus) {
    static const atomic_bool never_cancelled;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    uint64_t index = journal_last_index(consensus->journal);
    journal_seal(consensus->journal);
    g_cond_signal(&consensus->writer_work);
    gint64 deadline_us = clock_deadline_us(SEAL_PATIENCE_MS);
    while (consensus->writer && settled_index(consensus) < index)
        if (!pause_purge(consensus, deadline_us, &never_cancelled))
            break;
}
