/* This file handles the Raft messages and commit notices that arrive from other nodes. It corrects
 * or withholds some of the messages before libraft sees them. */
#include "raft/consensus/engine.h"
#include "raft/consensus/messages.h"
#include "raft/consensus/quirks.h"
#include "src/base/clock.h"
#include "src/base/log.h"

static void deliver(struct consensus *consensus, struct raft_message *message) {
    engine_step(consensus, (struct raft_event){.type = RAFT_RECEIVE, .receive = {message}});
}

static void note_leader(struct consensus *consensus, uint64_t id, uint64_t term) {
    if (term != consensus->raft.current_term)
        return;
    bool is_new = term != consensus->leader_term;
    consensus->leader_id = id;
    consensus->leader_term = term;
    consensus->heard_leader_at_ms = clock_monotonic_ms();
    if (engine_leader(consensus))
        consensus->leaderless_ms = 0;
    if (!is_new)
        return;
    log_info("node " ID_FORMAT " leads in term %" PRIu64, id, term);
    leader_append_send_own(consensus);
}

static void die_if_split_brain(const struct consensus *consensus, uint64_t id, uint64_t term) {
    if (consensus->alone_index && term >= consensus->raft.current_term)
        log_fatal("node " ID_FORMAT " leads the cluster that this node takes for its own alone: "
                  "the data folder is from a backup, and must be emptied to join again",
                  id);
}

static void receive_append(struct consensus *consensus, struct raft_message *message) {
    struct raft_append_entries *append = &message->append_entries;
    die_if_split_brain(consensus, message->server_id, append->term);
    consensus->heard_commit_index = MAX(consensus->heard_commit_index, append->leader_commit);
    quirks_fix_append(&consensus->raft, consensus->journal, append);
    void *batch = append->n_entries ? quirks_token_batch() : NULL;
    for (size_t i = 0; i < append->n_entries; i++)
        append->entries[i].batch = batch;
    deliver(consensus, message);
    note_leader(consensus, message->server_id, append->term);
}

/* A snapshot message carries no data. libraft gets it only once the state on disk has reached the
 * snapshot, so a node never acknowledges what it does not hold. The leader keeps resending the
 * message meanwhile. */
static void receive_snapshot(struct consensus *consensus, struct incoming *incoming) {
    struct raft_install_snapshot *snapshot = &incoming->message.install_snapshot;
    die_if_split_brain(consensus, incoming->message.server_id, snapshot->term);
    bool has_entry =
        journal_term_at(consensus->journal, snapshot->last_index) == snapshot->last_term;
    /* A node that believes itself alone delivers the message too. libraft's rejection tells the
     * leader this node's term, which exposes the split brain. */
    if (has_entry || snapshot->last_index <= consensus->synced_index || consensus->alone_index) {
        snapshot->conf = group_decode(incoming->group);
        deliver(consensus, &incoming->message);
    } else if (snapshot->term >= consensus->raft.current_term) {
        consensus->snapshot_index = snapshot->last_index;
        consensus->snapshot_source = incoming->message.server_id;
        g_cond_signal(&consensus->applier_work);
    }
}

static void receive_result(struct consensus *consensus, struct raft_message *message) {
    struct raft_append_entries_result *result = &message->append_entries_result;
    if (result->rejected)
        g_hash_table_remove(consensus->sent_indexes, GSIZE_TO_POINTER(message->server_id));
    if (quirks_fix_forgetful(&consensus->raft, message))
        log_error("node " ID_FORMAT " has lost log entries that it had stored: its disk does not "
                  "honour syncs, or it was restored from a backup",
                  (uint64_t)message->server_id);
    deliver(consensus, message);
}

static void receive_vote_request(struct consensus *consensus, struct raft_message *message) {
    struct raft *raft = &consensus->raft;
    bool has_leader = consensus->leader_term == raft->current_term &&
                      clock_monotonic_ms() - consensus->heard_leader_at_ms < ELECTION_MS;
    if (raft->state == RAFT_FOLLOWER && !has_leader)
        quirks_forget_leader(raft);
    int role = quirks_swap_own_role(raft, RAFT_VOTER);
    deliver(consensus, message);
    quirks_swap_own_role(raft, role);
}

bool inbound_handle_raft(void *context, struct peer_request *request, struct error *err) {
    struct consensus *consensus = context;
    AUTO_ARENA arena = {0};
    struct incoming incoming;
    struct raft_message *message = &incoming.message;
    if (!message_decode(request->from, request->body.rest, &arena, &incoming))
        return error_set(err, ERR_INTERNAL, "a Raft message is malformed");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    if (message->type == RAFT_APPEND_ENTRIES)
        receive_append(consensus, message);
    else if (message->type == RAFT_INSTALL_SNAPSHOT)
        receive_snapshot(consensus, &incoming);
    else if (message->type == RAFT_APPEND_ENTRIES_RESULT)
        receive_result(consensus, message);
    else if (message->type == RAFT_REQUEST_VOTE)
        receive_vote_request(consensus, message);
    /* Only a candidate may be given a vote's result, because libraft reads the candidate's fields
     * before it checks that this node is one. */
    else if (message->type != RAFT_REQUEST_VOTE_RESULT || consensus->raft.state == RAFT_CANDIDATE)
        deliver(consensus, message);
    return true;
}

bool inbound_handle_commit(void *context, struct peer_request *request, struct error *err) {
    struct consensus *consensus = context;
    uint64_t index = cursor_varint(&request->body);
    uint64_t term = cursor_varint(&request->body);
    if (!peer_request_check(request, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    engine_note_commit(consensus, index, term);
    return true;
}
