#include "raft/consensus/quirks.h"

#include "raft/consensus/group.h"
#include "src/base/log.h"

/* Earlier releases lose committed entries. A later one may have changed the fields that this file
 * writes to, so check each fix against its source before allowing it. */
_Static_assert(RAFT_VERSION_MAJOR == 0 && RAFT_VERSION_MINOR == 22, "Talus needs libraft 0.22");

void *quirks_token_batch(void) {
    void *batch = raft_malloc(1);
    if (!batch)
        log_fatal("out of memory");
    return batch;
}

/* In libraft, a sole voter elects itself without starting a new term. After a crash it could then
 * write different entries with the same term and indexes as entries that it had sent to a standby
 * but not yet synced. */
void quirks_fix_self_election(struct raft *raft, struct raft_update *update) {
    if (raft->state != RAFT_LEADER || group_count_voters(&raft->configuration) != 1)
        return;
    raft->current_term++;
    raft->voted_for = raft->id;
    /* The pending messages are heartbeats of the old term. */
    update->messages.n = 0;
}

/* libraft refuses a pre-vote with the candidate's own term. The candidate then never learns that it
 * is behind, and two candidates can refuse each other for ever. */
void quirks_fix_outgoing(const struct raft *raft, struct raft_message *message) {
    struct raft_request_vote_result *vote = &message->request_vote_result;
    if (message->type == RAFT_REQUEST_VOTE_RESULT && !vote->vote_granted)
        vote->term = MAX(vote->term, raft->current_term);
}

void quirks_fix_append(const struct raft *raft, const struct journal *journal,
                       struct raft_append_entries *append) {
    /* libraft rejects entries below the base as unknown, and the leader then tries ever older ones.
     * Such entries are committed, so they are sure to match and can be skipped. */
    const struct journal_base *base = journal_base(journal);
    if (append->prev_log_index < base->index) {
        unsigned known = (unsigned)MIN(base->index - append->prev_log_index, append->n_entries);
        append->entries += known;
        append->n_entries -= known;
        append->prev_log_index = base->index;
        append->prev_log_term = base->term;
    }
    /* libraft would set the commit index to the message's last entry, even if that lowers it. */
    if (append->prev_log_index + append->n_entries < raft->commit_index)
        append->leader_commit = 0;
}

/* A leader never resends entries that a follower has acknowledged in its term, even if the follower
 * has lost them. Raising the result's term makes the leader step down, and the next leader starts
 * afresh. */
bool quirks_fix_forgetful(const struct raft *raft, struct raft_message *message) {
    struct raft_append_entries_result *result = &message->append_entries_result;
    raft_index match_index = 0;
    if (!result->rejected || result->term != raft->current_term ||
        raft_match_index(raft, message->server_id, &match_index) != 0 ||
        result->last_log_index >= match_index)
        return false;
    result->term++;
    return true;
}

/* In libraft, a follower records a change of the group under the first index of the message that
 * brought it, and can undo only one change. So the group is read from the log instead. */
void quirks_reread_group(struct raft *raft, const struct journal *journal) {
    struct group_entry latest = journal_group_at(journal, journal_last_index(journal));
    g_autoptr(GBytes) bytes = latest.bytes;
    raft_configuration_close(&raft->configuration);
    raft->configuration = group_decode(bytes ? slice_of_bytes(bytes) : NO_SLICE);
    raft->configuration_uncommitted_index = latest.index;
}

/* In libraft, a follower refuses every vote while it remembers a leader. It forgets the leader only
 * by becoming a candidate, which a standby never does. */
void quirks_forget_leader(struct raft *raft) {
    raft->follower_state.current_leader.id = 0;
    g_clear_pointer(&raft->follower_state.current_leader.address, raft_free);
}

/* In libraft, a standby refuses to vote. But an entry that it has not received yet may have
 * promoted it, and then no leader can be elected without it. Letting it vote is safe, because a
 * candidate counts only the voters of its own group. */
int quirks_swap_own_role(struct raft *raft, int role) {
    for (size_t i = 0; i < raft->configuration.n; i++) {
        struct raft_server *server = &raft->configuration.servers[i];
        if (server->id != raft->id)
            continue;
        int old_role = server->role;
        server->role = role;
        return old_role;
    }
    return role;
}
