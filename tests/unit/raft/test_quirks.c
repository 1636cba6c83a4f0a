/* Each mend of libraft, on libraft itself. No test requires the fault, which a release may fix. */
#include "raft/consensus/group.h"
#include "raft/consensus/quirks.h"
#include "tests/unit/support/logs.h"

enum {
    SELF = 1,
    LEADER = 2,
    CANDIDATE = 3,
    TERM = 5,
};

static struct raft raft;
static struct raft_update update;

static void close_raft(void) {
    raft_close(&raft, NULL);
    log_close();
}

#define RAFT_TEST(name) TEST_WITH(name, .runs = 1, .set_up = log_create, .tear_down = close_raft)

/* A letter for each node, from SELF on: V for a voter, S for a standby. */
static struct slice group_of(const char *voter_roles) {
    struct slice bytes = NO_SLICE;
    for (size_t i = 0; voter_roles[i]; i++) {
        AUTO(raft_configuration_close) struct raft_configuration group = group_decode(bytes);
        enum voter_role voter_role = voter_roles[i] == 'V' ? VOTER_ROLE_VOTER : VOTER_ROLE_STANDBY;
        g_autoptr(GBytes) grown = group_encode_with(&group, SELF + i, voter_role);
        bytes = arena_copy(&scratch, slice_of_bytes(grown));
    }
    return bytes;
}

static void step(struct raft_event event) {
    ck_assert_int_eq(raft_step(&raft, &event, &update), 0);
}

/* In TERM, with one entry of term 1, which makes the group. */
static void start(const char *voter_roles) {
    struct slice group = group_of(voter_roles);
    log_put(1, 1, RAFT_CHANGE, group);
    struct raft_entry entry = {1, RAFT_CHANGE, {(void *)group.ptr, group.len}, NULL};
    ck_assert_int_eq(raft_init(&raft, NULL, NULL, SELF, "self"), 0);
    step((struct raft_event){.type = RAFT_START, .start = {TERM, 0, NULL, 1, &entry, 1}});
}

static void receive(uint64_t from, struct raft_message message) {
    message.server_id = from;
    message.server_address = "peer";
    step((struct raft_event){.type = RAFT_RECEIVE, .receive = {&message}});
}

static struct raft_message *ask_for_vote(uint64_t term, bool is_pre_vote) {
    struct raft_request_vote request = {2, term, CANDIDATE, 1, 1, false, is_pre_vote};
    receive(CANDIDATE, (struct raft_message){RAFT_REQUEST_VOTE, .request_vote = request});
    ck_assert_uint_eq(update.messages.n, 1);
    ck_assert_int_eq(update.messages.batch->type, RAFT_REQUEST_VOTE_RESULT);
    return update.messages.batch;
}

RAFT_TEST(a_sole_voter_elects_itself_in_a_new_term) {
    start("VS");
    quirks_fix_self_election(&raft, &update);
    ck_assert_int_eq(raft.state, RAFT_LEADER);
    ck_assert_uint_gt(raft.current_term, TERM);
    ck_assert_uint_eq(raft.voted_for, SELF);
    ck_assert_uint_eq(update.messages.n, 0);
}

RAFT_TEST(one_of_several_voters_keeps_its_term_at_the_start) {
    start("VVV");
    quirks_fix_self_election(&raft, &update);
    ck_assert_uint_eq(raft.current_term, TERM);
    ck_assert_uint_eq(raft.voted_for, 0);
}

RAFT_TEST(the_refusal_of_a_pre_vote_tells_the_candidate_the_term) {
    start("VVV");
    struct raft_message *answer = ask_for_vote(TERM - 2, true);
    quirks_fix_outgoing(&raft, answer);
    ck_assert(!answer->request_vote_result.vote_granted);
    ck_assert_uint_eq(answer->request_vote_result.term, TERM);
}

RAFT_TEST(a_follower_votes_once_it_has_forgotten_its_leader) {
    start("VVV");
    struct raft_append_entries heartbeat = {.term = TERM, .prev_log_index = 1, .prev_log_term = 1};
    receive(LEADER, (struct raft_message){RAFT_APPEND_ENTRIES, .append_entries = heartbeat});
    ck_assert(!ask_for_vote(TERM + 1, true)->request_vote_result.vote_granted);
    quirks_forget_leader(&raft);
    ck_assert(ask_for_vote(TERM + 1, true)->request_vote_result.vote_granted);
}

RAFT_TEST(a_standby_votes_when_asked_and_stays_a_standby) {
    start("SVV");
    int role = quirks_swap_own_role(&raft, RAFT_VOTER);
    ck_assert(ask_for_vote(TERM + 1, false)->request_vote_result.vote_granted);
    quirks_swap_own_role(&raft, role);
    ck_assert_int_eq(group_voter_role(&raft.configuration, SELF), VOTER_ROLE_STANDBY);
}

RAFT_TEST(a_follower_takes_the_group_from_its_log_after_two_changes_are_undone) {
    start("VVV");
    log_add(2, SLICE("command"));
    log_put(3, 2, RAFT_CHANGE, group_of("VVVS"));
    log_put(4, 2, RAFT_CHANGE, group_of("VVVV"));
    quirks_reread_group(&raft, journal);
    ck_assert_uint_eq(group_count_voters(&raft.configuration), 4);
    ck_assert_uint_eq(raft.configuration_uncommitted_index, 4);

    log_put(3, 3, RAFT_COMMAND, SLICE("command"));
    quirks_reread_group(&raft, journal);
    ck_assert_uint_eq(raft.configuration.n, 3);
    ck_assert_uint_eq(raft.configuration_uncommitted_index, 1);
}

struct append_shape {
    uint64_t previous_index;
    uint64_t previous_term;
    unsigned count;
    uint64_t commit_index;
};

/* The follower's base is entry 10, of term 3, and it has committed entry 12. */
static const struct {
    const char *why;
    struct append_shape sent;
    struct append_shape mended;
} appends[] = {
    {"one that follows the base is left alone", {10, 3, 4, 14}, {10, 3, 4, 14}},
    {"entries up to the base are skipped", {8, 2, 6, 14}, {10, 3, 4, 14}},
    {"even if none is left", {5, 1, 2, 14}, {10, 3, 0, 0}},
    {"one that ends below the commit index cannot lower it", {10, 3, 1, 14}, {10, 3, 1, 0}},
    {"one that ends at it is left alone", {10, 3, 2, 14}, {10, 3, 2, 14}},
};

LOG_TEST_TIMES(an_append_is_fitted_to_the_base_and_the_commit_index, G_N_ELEMENTS(appends)) {
    log_reset(10, 3, SLICE("group"));
    raft.commit_index = 12;
    struct append_shape sent = appends[_i].sent;
    struct append_shape mended = appends[_i].mended;
    struct raft_entry entries[6];
    struct raft_append_entries append = {.prev_log_index = sent.previous_index,
                                         .prev_log_term = sent.previous_term,
                                         .leader_commit = sent.commit_index,
                                         .entries = entries,
                                         .n_entries = sent.count};
    quirks_fix_append(&raft, journal, &append);
    ck_assert_msg(append.prev_log_index == mended.previous_index &&
                      append.prev_log_term == mended.previous_term &&
                      append.n_entries == mended.count &&
                      append.leader_commit == mended.commit_index,
                  "%s", appends[_i].why);
    ck_assert_ptr_eq(append.entries + append.n_entries, entries + sent.count);
}
