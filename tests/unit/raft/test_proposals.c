/* A transaction between its submission and its outcome. It must never apply twice. */
#include "raft/state/proposals.h"
#include "tests/unit/support/unit.h"

static struct proposals *proposals;

/* What the leader got from the last send. */
static struct delivery {
    bool is_refused;
    size_t batches;
    size_t count;
    struct txn_id ids[BATCH_TXNS_MAX + 1];
} leader;

static void create_proposals(void) {
    proposals = proposals_new();
}

static void free_proposals(void) {
    proposals_free(proposals);
}

#define PROPOSAL_TEST(name) \
    TEST_WITH(name, .runs = 1, .set_up = create_proposals, .tear_down = free_proposals)

static struct proposal *submit(size_t count, struct slice txn) {
    struct proposal *list = arena_new(&scratch, struct proposal, count);
    for (size_t i = 0; i < count; i++)
        list[i].txn = txn;
    proposals_submit(proposals, list, count);
    return list;
}

static bool take_batch(void *context G_GNUC_UNUSED, struct slice batch) {
    if (leader.is_refused)
        return false;
    struct cursor cursor = {.rest = batch};
    struct txn_id id;
    for (struct slice txn; entry_next(&cursor, &id, &txn);)
        leader.ids[leader.count++] = id;
    ck_assert(cursor_done(&cursor));
    leader.batches++;
    return true;
}

/* Returns how many transactions went out. */
static size_t send_in(uint64_t term) {
    leader.count = 0;
    leader.batches = 0;
    proposals_send(proposals, term, take_batch, NULL);
    return leader.count;
}

/* The deadline has passed, so this ends the proposal without waiting. */
static bool is_known(struct proposal *proposal) {
    return proposals_wait(proposals, proposal, 0);
}

PROPOSAL_TEST(each_transaction_gets_its_own_outcome) {
    struct proposal *list = submit(2, SLICE("txn"));
    ck_assert_uint_eq(send_in(5), 2);
    proposals_resolve(proposals, leader.ids[1], (struct outcome){.verdict = TXN_CHECK_FAILED});
    proposals_resolve(proposals, leader.ids[0], (struct outcome){.versionstamp = 300});
    ck_assert(is_known(&list[0]) && is_known(&list[1]));
    ck_assert_uint_eq(list[0].outcome.versionstamp, 300);
    ck_assert_int_eq(list[1].outcome.verdict, TXN_CHECK_FAILED);
}

PROPOSAL_TEST(a_transaction_is_sent_again_only_once_a_later_term_is_applied) {
    submit(1, SLICE("txn"));
    ck_assert_uint_eq(send_in(5), 1);
    struct txn_id id = leader.ids[0];
    ck_assert_uint_eq(send_in(5), 0);
    proposals_note_term(proposals, 5);
    /* The new leader may have it in its log. */
    ck_assert_uint_eq(send_in(6), 0);
    proposals_note_term(proposals, 6);
    ck_assert_uint_eq(send_in(6), 1);
    ck_assert_mem_eq(&leader.ids[0], &id, sizeof id);
    proposals_note_term(proposals, 6);
    ck_assert_uint_eq(send_in(6), 0);
}

PROPOSAL_TEST(a_later_term_sends_again_only_what_is_older_and_unresolved) {
    struct proposal *old = submit(2, SLICE("txn"));
    send_in(5);
    proposals_resolve(proposals, leader.ids[0], (struct outcome){0});
    submit(1, SLICE("txn"));
    send_in(6);
    proposals_note_term(proposals, 6);
    ck_assert_uint_eq(send_in(6), 1);
    ck_assert_uint_eq(leader.ids[0].sequence, old[1].sequence);
}

PROPOSAL_TEST(a_batch_that_is_sure_not_to_arrive_is_sent_again_in_the_same_term) {
    submit(1, SLICE("txn"));
    leader.is_refused = true;
    send_in(5);
    leader.is_refused = false;
    ck_assert_uint_eq(send_in(5), 1);
}

PROPOSAL_TEST(the_outcome_of_another_origin_is_ignored) {
    struct proposal *proposal = submit(1, SLICE("txn"));
    send_in(5);
    struct txn_id other = {leader.ids[0].origin + 1, leader.ids[0].sequence};
    proposals_resolve(proposals, other, (struct outcome){0});
    ck_assert(!is_known(proposal));
}

/* Its caller has freed it by then. */
PROPOSAL_TEST(a_transaction_that_was_given_up_is_never_touched_again) {
    struct proposal *sent = submit(1, SLICE("txn"));
    send_in(5);
    struct proposal *unsent = submit(1, SLICE("txn"));
    ck_assert(!is_known(sent) && !is_known(unsent));
    proposals_resolve(proposals, leader.ids[0], (struct outcome){0});
    ck_assert(!sent->is_known);
    proposals_note_term(proposals, 6);
    ck_assert_uint_eq(send_in(6), 0);
}

/* A state that is copied from a peer may hold it, and does not say so. */
PROPOSAL_TEST(an_abandoned_transaction_is_not_sent_again) {
    struct proposal *sent = submit(1, SLICE("txn"));
    send_in(5);
    struct proposal *unsent = submit(1, SLICE("txn"));
    proposals_abandon(proposals, false);
    ck_assert(!proposals_wait(proposals, sent, G_MAXINT64));
    proposals_note_term(proposals, 6);
    ck_assert_uint_eq(send_in(6), 1);
    ck_assert_uint_eq(leader.ids[0].sequence, unsent->sequence);

    struct proposal *last = submit(1, SLICE("txn"));
    proposals_abandon(proposals, true);
    ck_assert(!proposals_wait(proposals, last, G_MAXINT64));
}

PROPOSAL_TEST(a_batch_closes_at_its_count_or_its_size) {
    submit(BATCH_TXNS_MAX + 1, SLICE("txn"));
    ck_assert_uint_eq(send_in(5), BATCH_TXNS_MAX + 1);
    ck_assert_uint_eq(leader.batches, 2);
    submit(5, noise(1, BATCH_BYTES_FULL / 2));
    ck_assert_uint_eq(send_in(5), 5);
    ck_assert_uint_eq(leader.batches, 3);
}
