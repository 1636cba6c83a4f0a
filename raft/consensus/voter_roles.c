/* This file reports the status of the Raft group, changes the roles of its members, and transfers
 * the leadership. */
#include "raft/consensus/engine.h"
#include "src/base/clock.h"

enum {
    HAND_OVER_PATIENCE_MS = 2000,
    HAND_OVER_POLL_MS = 2,
};

const char *const consensus_role_names[ROLES] = {"leader", "follower", "candidate", "standby"};

/* Returns 0 unless this node leads. */
static uint64_t match_index(const struct consensus *consensus, uint64_t id) {
    raft_index index = 0;
    raft_match_index(&consensus->raft, id, &index);
    return index;
}

/* A leader must first commit an entry of its own term. Otherwise its change could undo its
 * predecessor's, with a majority that does not overlap. Once that entry is also applied, the
 * leader's roster is current. */
static bool may_change_group(struct consensus *consensus) {
    const struct raft *raft = &consensus->raft;
    uint64_t applied_index = applier_progress(consensus->settings.applier).index;
    return engine_is_established(consensus) && !raft->configuration_uncommitted_index &&
           journal_term_at(consensus->journal, applied_index) == raft->current_term &&
           !consensus->is_handing_over && !raft_transferee(raft);
}

static enum consensus_role own_role(const struct raft *raft) {
    if (raft->state != RAFT_FOLLOWER)
        return raft->state == RAFT_LEADER ? ROLE_LEADER : ROLE_CANDIDATE;
    return group_voter_role(&raft->configuration, raft->id) == VOTER_ROLE_VOTER ? ROLE_FOLLOWER
                                                                                : ROLE_STANDBY;
}

void consensus_read_status(struct consensus *consensus, struct consensus_status *out) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    const struct raft *raft = &consensus->raft;
    out->role = own_role(raft);
    out->term = raft->current_term;
    out->leader_id = engine_leader(consensus);
    out->commit_index = consensus->heard_commit_index;
    out->last_index = journal_last_index(consensus->journal);
    out->last_term = journal_term_at(consensus->journal, out->last_index);
    out->transfers = consensus->transfers;
    out->is_group_settled = !raft->configuration_uncommitted_index;
    out->may_change_group = may_change_group(consensus);
    out->voter_role_count = MIN(raft->configuration.n, MEMBERS_MAX);
    for (size_t i = 0; i < out->voter_role_count; i++) {
        uint64_t id = raft->configuration.servers[i].id;
        uint64_t match = match_index(consensus, id);
        bool is_caught_up = match && match + INFLIGHT_ENTRIES >= raft->commit_index;
        out->voter_roles[i] = (struct voter_role_status){
            id, group_voter_role(&raft->configuration, id), is_caught_up};
    }
}

struct voter_role_status consensus_find_voter_role(const struct consensus_status *status,
                                                   uint64_t id) {
    for (size_t i = 0; i < status->voter_role_count; i++)
        if (status->voter_roles[i].id == id)
            return status->voter_roles[i];
    return (struct voter_role_status){.id = id, .voter_role = VOTER_ROLE_NONE};
}

bool consensus_set_voter_role(struct consensus *consensus, uint64_t term, uint64_t id,
                              enum voter_role voter_role) {
    g_assert(id != consensus->id);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    if (term != consensus->raft.current_term || !may_change_group(consensus))
        return false;
    g_autoptr(GBytes) group = group_encode_with(&consensus->raft.configuration, id, voter_role);
    engine_submit(consensus, RAFT_CHANGE, slice_of_bytes(group));
    return true;
}

/* Returns the voter with the most of the log, among those that are up and neither stopping nor
 * stalled. Returns 0 if there is none. */
static uint64_t choose_successor(struct consensus *consensus) {
    const struct raft_configuration *group = &consensus->raft.configuration;
    uint64_t successor = 0;
    /* Break ties at random, or two nodes that both want to give up the leadership could pass it
     * back and forth. */
    size_t first = g_random_int();
    for (size_t i = 0; i < group->n; i++) {
        const struct raft_server *server = &group->servers[(first + i) % group->n];
        struct peer_status status = peers_status(consensus->settings.peers, server->id);
        if (server->id != consensus->id && server->role == RAFT_VOTER && status.is_up &&
            !status.gauges[GAUGE_IS_STOPPING] && !status.gauges[GAUGE_IS_STALLED] &&
            match_index(consensus, server->id) > match_index(consensus, successor))
            successor = server->id;
    }
    return successor;
}

static void pause_unlocked(struct consensus *consensus) {
    g_mutex_unlock(&consensus->lock);
    clock_sleep(HAND_OVER_POLL_MS);
    g_mutex_lock(&consensus->lock);
}

void consensus_hand_over(struct consensus *consensus) {
    uint64_t deadline_ms = clock_monotonic_ms() + HAND_OVER_PATIENCE_MS;
    struct raft *raft = &consensus->raft;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&consensus->lock);
    if (raft->state != RAFT_LEADER || !choose_successor(consensus))
        return;
    consensus->is_handing_over = true;
    /* Wait until the new leader is heard from, since it may need this node's vote. */
    while (consensus->leader_id == consensus->id && clock_monotonic_ms() < deadline_ms) {
        uint64_t successor = choose_successor(consensus);
        if (!successor && raft->state == RAFT_LEADER && !raft_transferee(raft))
            break;
        /* Transfer only once the successor has the whole log. libraft would tell it to start an
         * election at its next acknowledgement, whether or not it has caught up. */
        if (successor && !raft_transferee(raft) &&
            match_index(consensus, successor) == raft_last_index(raft))
            engine_step(consensus,
                        (struct raft_event){.type = RAFT_TRANSFER, .transfer = {successor}});
        pause_unlocked(consensus);
    }
    consensus->is_handing_over = false;
}
