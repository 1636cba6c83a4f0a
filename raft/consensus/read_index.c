/* This file finds the read index, which a node must apply before it answers a linearizable read. It
 * asks the voters for their terms in one round at a time, and all waiting reads share a round. The
 * reading node asks the voters itself, so a read on any node costs one round trip and no disk
 * access. read_round.h says why this is correct. */
#include "raft/consensus/engine.h"

static void fill_own_answer(struct consensus *consensus, struct term_answer *out) {
    const struct raft *raft = &consensus->raft;
    out->id = consensus->id;
    out->term = raft->current_term;
    out->commit_index = 0;
    out->voter_count = 0;
    if (!engine_is_established(consensus))
        return;
    out->commit_index = raft->commit_index;
    for (size_t i = 0; i < raft->configuration.n; i++)
        if (raft->configuration.servers[i].role == RAFT_VOTER)
            out->voters[out->voter_count++] = raft->configuration.servers[i].id;
}

static void ask_others(struct consensus *consensus) {
    const struct raft_configuration *group = &consensus->raft.configuration;
    const struct term_answer *leader = &consensus->round.leader;
    struct peers *peers = consensus->settings.peers;
    char number[sizeof(uint64_t)];
    codec_store(number, consensus->round.number, sizeof number);
    struct slice body = slice_at(number, sizeof number);
    for (size_t i = 0; i < group->n; i++)
        if (group->servers[i].role == RAFT_VOTER)
            peers_post(peers, group->servers[i].id, NOTICE_ASK_TERM, body);
    /* This node's view of the group may be out of date, so also ask the leader and the voters that
     * the leader has named. */
    if (group_voter_role(group, consensus->leader_id) != VOTER_ROLE_VOTER)
        peers_post(peers, consensus->leader_id, NOTICE_ASK_TERM, body);
    for (size_t i = 0; i < leader->voter_count; i++)
        if (group_voter_role(group, leader->voters[i]) != VOTER_ROLE_VOTER)
            peers_post(peers, leader->voters[i], NOTICE_ASK_TERM, body);
}

static void start_round_if_wanted(struct consensus *consensus) {
    if (consensus->is_round_running || !consensus->is_round_wanted)
        return;
    consensus->is_round_wanted = false;
    consensus->is_round_running = true;
    read_round_begin(&consensus->round, consensus->round.number + 1);
    read_index_retry(consensus);
}

static void take_answer(struct consensus *consensus, const struct term_answer *answer) {
    struct read_round *round = &consensus->round;
    read_round_add(round, answer);
    if (!read_round_is_proven(round))
        return;
    consensus->is_round_running = false;
    consensus->ended_round = round->number;
    consensus->read_index = round->leader.commit_index;
    engine_note_commit(consensus, round->leader.commit_index, round->leader.term);
    g_cond_broadcast(&consensus->round_ended);
    start_round_if_wanted(consensus);
}

void read_index_retry(struct consensus *consensus) {
    if (!consensus->is_round_running)
        return;
    if (engine_is_cut_off(consensus))
        g_cond_broadcast(&consensus->round_ended);
    ask_others(consensus);
    struct term_answer own;
    fill_own_answer(consensus, &own);
    take_answer(consensus, &own);
}

bool read_index_handle_request(void *context, struct peer_request *request, struct error *err) {
    struct consensus *consensus = context;
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_fixed(body, cursor_fixed(&request->body, 8), 8);
    if (!peer_request_check(request, err))
        return false;
    struct term_answer answer;
    g_mutex_lock(&consensus->lock);
    fill_own_answer(consensus, &answer);
    g_mutex_unlock(&consensus->lock);
    term_answer_put(body, &answer);
    peers_post(consensus->settings.peers, request->from, NOTICE_TERM, slice_of_string(body));
    return true;
}

bool read_index_handle_answer(void *context, struct peer_request *request, struct error *err) {
    struct consensus *consensus = context;
    uint64_t number = cursor_fixed(&request->body, 8);
    struct term_answer answer = {.id = request->from};
    term_answer_take(&request->body, &answer);
    if (!peer_request_check(request, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    if (consensus->is_round_running && number == consensus->round.number)
        take_answer(consensus, &answer);
    return true;
}

bool consensus_is_alone(const struct consensus *consensus) {
    return consensus->alone_index != 0;
}

bool consensus_read_index(struct consensus *consensus, gint64 deadline_us, uint64_t *index,
                          struct error *err) {
    /* A node applies a write before it acknowledges it, so a node that is the whole group need not
     * ask anybody. */
    *index = consensus->alone_index;
    if (*index)
        return true;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    /* A round that is already running began before this read arrived, so wait for the next. */
    uint64_t needed_round = consensus->round.number + 1;
    consensus->is_round_wanted = true;
    start_round_if_wanted(consensus);
    while (consensus->ended_round < needed_round)
        if (engine_is_cut_off(consensus) ||
            !g_cond_wait_until(&consensus->round_ended, &consensus->lock, deadline_us))
            return error_set(err, ERR_NO_QUORUM, "no leader has a majority behind it");
    *index = consensus->read_index;
    return true;
}
