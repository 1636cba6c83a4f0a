/* This file opens the Raft log at a start, checks it against the state, and hands it to libraft. */
#include "raft/consensus/engine.h"
#include "raft/log/log_check.h"
#include "raft/state/offline_replay.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/store/corruption.h"

enum {
    /* This is shorter than a tick, so that every tick sends a heartbeat. */
    HEARTBEAT_MS = TICK_MS / 5,
    SNAPSHOT_RESEND_MS = 1000,
};

/* Ends the log with an entry, of a new term, that makes this node the whole group. */
static void become_sole_voter(struct consensus *consensus) {
    struct journal *journal = consensus->journal;
    struct journal_state state = journal_state(journal);
    g_autoptr(GBytes) group =
        group_encode_with(&(struct raft_configuration){0}, consensus->id, VOTER_ROLE_VOTER);
    /* A state that was copied from a peer may be ahead of the end of this log. */
    uint64_t applied_index = applier_progress(consensus->settings.applier).index;
    if (applied_index > journal_last_index(journal)) {
        state.term = MAX(state.term, 1);
        journal_reset(journal,
                      &(struct journal_base){applied_index, state.term, {applied_index, group}});
    }
    state.term++;
    state.vote = consensus->id;
    journal_set_state(journal, state);
    struct slice bytes = slice_of_bytes(group);
    struct raft_entry entry = {state.term, RAFT_CHANGE, {(void *)bytes.ptr, bytes.len}, NULL};
    journal_append(journal, journal_last_index(journal) + 1, &entry);
    journal_write(journal, NULL);
}

static bool open_and_check_journal(struct consensus *consensus, const char *folder, bool is_new,
                                   uint64_t applied_index, struct error *err) {
    if (!journal_open(folder, consensus->id, is_new, &consensus->journal, err)) {
        if (!is_new)
            log_check_report(err);
        return false;
    }
    if (offline_replay_check_fit(consensus->journal, applied_index,
                                 consensus->settings.watermark_index, err))
        return true;
    /* Either the state or the log ends too early, and so has lost data that it had synced. */
    bool is_state_short = applied_index < journal_base(consensus->journal)->index;
    corruption_report(is_state_short ? STORE_METADATA : STORE_LOG, err->cause);
    return false;
}

bool bootstrap_open_journal(struct consensus *consensus, struct error *err) {
    enum consensus_origin origin = consensus->settings.origin;
    g_autofree char *folder = g_build_filename(consensus->settings.folder, "raft", NULL);
    bool is_new = origin != ORIGIN_RESUME && origin != ORIGIN_RECOVER;
    /* A restored state gets a new, empty log, which become_sole_voter moves to where the state
     * ends. */
    uint64_t applied_index =
        origin == ORIGIN_RESTORE ? 0 : applier_progress(consensus->settings.applier).index;
    if (!open_and_check_journal(consensus, folder, is_new, applied_index, err) ||
        !journal_resume(consensus->journal, err))
        return error_wrap(err, "open the Raft log in %s", folder);
    consensus->synced_index = journal_base(consensus->journal)->index;
    if (origin == ORIGIN_RECOVER || origin == ORIGIN_RESTORE)
        consensus->synced_index = applier_sync(consensus->settings.applier);
    if (origin != ORIGIN_RESUME && origin != ORIGIN_JOIN)
        become_sole_voter(consensus);
    return true;
}

static void init_raft(struct consensus *consensus) {
    struct raft *raft = &consensus->raft;
    /* Without a raft_io, libraft is a state machine that does nothing by itself. */
    if (raft_init(raft, NULL, NULL, consensus->id, "self") != 0)
        log_fatal("start Raft: %s", raft_errmsg(raft));
    raft_seed(raft, (unsigned)random_id());
    raft_set_election_timeout(raft, ELECTION_MS);
    raft_set_heartbeat_timeout(raft, HEARTBEAT_MS);
    raft_set_install_snapshot_timeout(raft, SNAPSHOT_RESEND_MS);
    raft_set_max_inflight_entries(raft, INFLIGHT_ENTRIES);
    raft_set_pre_vote(raft, true);
}

void bootstrap_start_raft(struct consensus *consensus) {
    const struct journal *journal = consensus->journal;
    const struct journal_base *base = journal_base(journal);
    size_t count = journal_last_index(journal) - base->index;
    g_autofree struct raft_entry *entries = g_new0(struct raft_entry, count);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (size_t i = 0; i < count; i++) {
        const struct log_slot *slot = journal_slot(journal, base->index + 1 + i);
        entries[i].term = slot->term;
        entries[i].type = slot->type;
        /* libraft reads the bytes only of entries that change the group. */
        if (slot->type != RAFT_CHANGE)
            continue;
        GBytes *bytes = log_slot_read(slot);
        g_ptr_array_add(groups, bytes);
        entries[i].buf = (struct raft_buffer){(void *)g_bytes_get_data(bytes, NULL), slot->len};
    }
    struct raft_snapshot_metadata snapshot = {base->index, base->term, {0}, base->group.index};
    if (base->index)
        snapshot.configuration = group_decode(slice_of_bytes(base->group.bytes));
    struct journal_state state = journal_state(journal);
    struct raft_event start = {.type = RAFT_START,
                               .start = {state.term, state.vote, base->index ? &snapshot : NULL,
                                         base->index + 1, entries, (unsigned)count}};
    init_raft(consensus);
    engine_step(consensus, start);
}
