#include "raft/consensus/engine.h"

#include "raft/consensus/messages.h"
#include "raft/consensus/quirks.h"
#include "src/base/clock.h"
#include "src/base/log.h"

G_STATIC_ASSERT(sizeof(void *) == sizeof(uint64_t));

static bool has_flag(const struct raft_update *update, unsigned flag) {
    return update->flags & flag;
}

/* Raft never overwrites an applied entry. A leader can lack a committed entry only if a majority
 * has forgotten what it stored. */
static void die_if_overwriting_applied(const struct consensus *consensus, uint64_t index) {
    const struct journal *journal = consensus->journal;
    if (index <= journal_last_index(journal) && index > journal_state(journal).copied_index &&
        index <= applier_progress(consensus->settings.applier).index)
        log_fatal("the leader lacks entry %" PRIu64 ", which this node has applied: another node "
                  "was restored from a backup, and only this one has the writes since",
                  index);
}

static void store_entries(struct consensus *consensus, const struct raft_update *update) {
    die_if_overwriting_applied(consensus, update->entries.index);
    const struct raft_entry *entries = update->entries.batch;
    bool touches_group = update->entries.index <= journal_last_index(consensus->journal);
    for (size_t i = 0; i < update->entries.n; i++) {
        journal_append(consensus->journal, update->entries.index + i, &entries[i]);
        touches_group |= entries[i].type == RAFT_CHANGE;
    }
    raft_free(entries[0].batch);
    if (touches_group && consensus->raft.state == RAFT_FOLLOWER)
        quirks_reread_group(&consensus->raft, consensus->journal);
    g_cond_signal(&consensus->writer_work);
}

static void store_vote(struct consensus *consensus) {
    const struct raft *raft = &consensus->raft;
    struct journal_state state = journal_state(consensus->journal);
    if (state.term == raft->current_term && state.vote == raft->voted_for)
        return;
    state.term = raft->current_term;
    state.vote = raft->voted_for;
    journal_set_state(consensus->journal, state);
    journal_write(consensus->journal, NULL);
    g_cond_signal(&consensus->writer_work);
}

/* libraft resends every unacknowledged entry at every tick, which would saturate a slow link, so
 * entries that were sent already are left out. If they were lost after all, the follower rejects
 * the next append, and they are sent again. */
static void skip_sent(const struct consensus *consensus, uint64_t id,
                      struct raft_append_entries *append) {
    uint64_t sent_index =
        GPOINTER_TO_SIZE(g_hash_table_lookup(consensus->sent_indexes, GSIZE_TO_POINTER(id)));
    if (sent_index <= append->prev_log_index)
        return;
    unsigned skipped = (unsigned)MIN(sent_index - append->prev_log_index, append->n_entries);
    append->n_entries -= skipped;
    append->prev_log_index += skipped;
    if (skipped)
        append->prev_log_term = journal_term_at(consensus->journal, append->prev_log_index);
}

static bool post(struct consensus *consensus, const struct raft_message *message) {
    g_autoptr(GString) body = g_string_new(NULL);
    message_encode(message, consensus->journal, body);
    return peers_post(consensus->settings.peers, message->server_id, NOTICE_RAFT,
                      slice_of_string(body));
}

/* libraft limits a message only by its number of entries, and a frame cannot hold many large
 * ones. */
static unsigned count_fitting(const struct consensus *consensus,
                              const struct raft_append_entries *append) {
    unsigned count = 0;
    for (size_t bytes = 0; count < append->n_entries && bytes < APPEND_BYTES_FULL; count++)
        bytes += journal_slot(consensus->journal, append->prev_log_index + count + 1)->len;
    return count;
}

static void send_append(struct consensus *consensus, struct raft_message message) {
    struct raft_append_entries *append = &message.append_entries;
    do {
        skip_sent(consensus, message.server_id, append);
        struct raft_message piece = message;
        piece.append_entries.n_entries = count_fitting(consensus, append);
        if (!post(consensus, &piece) || !append->n_entries)
            return;
        g_hash_table_insert(
            consensus->sent_indexes, GSIZE_TO_POINTER(message.server_id),
            GSIZE_TO_POINTER(append->prev_log_index + piece.append_entries.n_entries));
    } while (count_fitting(consensus, append) < append->n_entries);
}

static void send_message(struct consensus *consensus, struct raft_message message) {
    quirks_fix_outgoing(&consensus->raft, &message);
    if (message.type == RAFT_APPEND_ENTRIES)
        send_append(consensus, message);
    else
        post(consensus, &message);
}

static void send_messages(struct consensus *consensus, const struct raft_update *update) {
    if (has_flag(update, RAFT_UPDATE_STATE))
        g_hash_table_remove_all(consensus->sent_indexes);
    for (size_t i = 0; i < update->messages.n; i++)
        if (peers_is_up(consensus->settings.peers, update->messages.batch[i].server_id))
            send_message(consensus, update->messages.batch[i]);
}

/* Only the log has to change, because inbound.c withholds a snapshot from libraft until the state
 * has reached it. */
static void install_snapshot(struct consensus *consensus, struct raft_snapshot_metadata snapshot) {
    g_autoptr(GBytes) group = group_encode(&snapshot.configuration);
    struct journal_base base = {
        snapshot.index, snapshot.term, {snapshot.configuration_index, group}};
    journal_reset(consensus->journal, &base);
    journal_write(consensus->journal, NULL);
    engine_step(consensus, (struct raft_event){.type = RAFT_PERSISTED_SNAPSHOT,
                                               .persisted_snapshot = {snapshot, 0, true}});
}

static void handle_role_change(struct consensus *consensus) {
    leader_append_drop_inbox(consensus);
    if (consensus->raft.state != RAFT_LEADER)
        return;
    consensus->leader_id = consensus->id;
    consensus->leader_term = consensus->raft.current_term;
    consensus->leaderless_ms = 0;
    if (consensus->raft.configuration.n > 1)
        log_info("this node leads in term %" PRIu64, consensus->leader_term);
    leader_append_begin_term(consensus);
}

static void raise_commit(struct consensus *consensus, uint64_t index) {
    consensus->heard_commit_index = MAX(consensus->heard_commit_index, index);
    if (index <= consensus->committed_index)
        return;
    consensus->committed_index = index;
    g_cond_signal(&consensus->applier_work);
}

void engine_note_commit(struct consensus *consensus, uint64_t index, uint64_t term) {
    consensus->heard_commit_index = MAX(consensus->heard_commit_index, index);
    /* Two logs that share an entry share all before it. */
    if (term && journal_term_at(consensus->journal, index) == term)
        raise_commit(consensus, index);
}

/* Sends the new commit index to the followers at once, since their clients are waiting. libraft
 * would send it only with the next entry or heartbeat. */
static void announce_commit(struct consensus *consensus) {
    const struct raft *raft = &consensus->raft;
    if (consensus->announced_index == raft->commit_index)
        return;
    consensus->announced_index = raft->commit_index;
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_varint(body, raft->commit_index);
    codec_put_varint(body, raft->current_term);
    for (size_t i = 0; i < raft->configuration.n; i++)
        peers_post(consensus->settings.peers, raft->configuration.servers[i].id, NOTICE_COMMIT,
                   slice_of_string(body));
    g_cond_signal(&consensus->writer_work);
    if (!consensus->round.leader.term)
        read_index_retry(consensus);
}

static void commit_group_change(struct consensus *consensus) {
    struct raft *raft = &consensus->raft;
    uint64_t index = raft->configuration_uncommitted_index;
    if (!index || index > raft->commit_index)
        return;
    g_autoptr(GBytes) bytes = group_encode(&raft->configuration);
    struct raft_configuration copy = group_decode(slice_of_bytes(bytes));
    engine_step(consensus,
                (struct raft_event){.type = RAFT_CONFIGURATION, .configuration = {index, copy}});
}

static void update_alone_index(struct consensus *consensus) {
    const struct raft *raft = &consensus->raft;
    if (raft->configuration.n != 1 || raft->configuration_uncommitted_index ||
        !engine_is_established(consensus))
        consensus->alone_index = 0;
    else if (!consensus->alone_index)
        consensus->alone_index = raft->commit_index;
}

void engine_step(struct consensus *consensus, struct raft_event event) {
    struct raft *raft = &consensus->raft;
    struct raft_update update;
    event.time = clock_monotonic_ms();
    int status = raft_step(raft, &event, &update);
    if (status != 0)
        log_fatal("Raft has stopped at an event of type %d: %s", event.type, raft_strerror(status));
    if (has_flag(&update, RAFT_UPDATE_STATE))
        quirks_fix_self_election(raft, &update);
    store_vote(consensus);
    if (has_flag(&update, RAFT_UPDATE_ENTRIES))
        store_entries(consensus, &update);
    update_alone_index(consensus);
    /* Send the messages now, because the calls below may step libraft, which reuses their
     * memory. */
    send_messages(consensus, &update);
    if (has_flag(&update, RAFT_UPDATE_SNAPSHOT))
        install_snapshot(consensus, update.snapshot.metadata);
    if (has_flag(&update, RAFT_UPDATE_STATE))
        handle_role_change(consensus);
    raise_commit(consensus, raft->commit_index);
    if (engine_is_established(consensus))
        announce_commit(consensus);
    commit_group_change(consensus);
}

void engine_submit(struct consensus *consensus, enum raft_entry_type type, struct slice bytes) {
    struct raft_entry entry = {
        .term = consensus->raft.current_term,
        .type = type,
        .buf = {(void *)bytes.ptr, bytes.len},
        .batch = quirks_token_batch(),
    };
    engine_step(consensus, (struct raft_event){.type = RAFT_SUBMIT, .submit = {&entry, 1}});
}

bool engine_is_established(struct consensus *consensus) {
    const struct raft *raft = &consensus->raft;
    return raft->state == RAFT_LEADER &&
           journal_term_at(consensus->journal, raft->commit_index) == raft->current_term;
}

uint64_t engine_leader(struct consensus *consensus) {
    const struct raft *raft = &consensus->raft;
    if (raft->state == RAFT_LEADER)
        return consensus->id;
    bool is_current = raft->state == RAFT_FOLLOWER && consensus->leader_id != consensus->id &&
                      consensus->leader_term == raft->current_term &&
                      clock_monotonic_ms() - consensus->heard_leader_at_ms < ELECTION_MS;
    return is_current && peers_is_up(consensus->settings.peers, consensus->leader_id)
               ? consensus->leader_id
               : 0;
}

bool engine_is_cut_off(const struct consensus *consensus) {
    if (consensus->is_interrupted)
        return !consensus->alone_index;
    return consensus->leaderless_ms >= LEADERLESS_MS;
}
