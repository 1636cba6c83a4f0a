/* Transactions that are joined have the effect that they would have one after the other. */
#include "raft/txn_chain.h"
#include "tests/unit/support/node.h"

#define ROW SLICE("row")

static uint64_t stored_number(void) {
    uint64_t number;
    assert_ok(number_decode(read_row(ROW).value, &number, &problem));
    return number;
}

static bool increment(struct decision *decision, void *context G_GNUC_UNUSED, struct error *err) {
    struct row row;
    uint64_t number;
    if (!decision_read(decision, ROW, &row, err) || !number_decode(row.value, &number, err))
        return false;
    txn_set(decision->txn, ROW, number_encode(decision->arena, number + 1));
    return true;
}

static bool add_ten(struct decision *decision, void *context G_GNUC_UNUSED,
                    struct error *err G_GNUC_UNUSED) {
    txn_sum(decision->txn, ROW, number_encode(decision->arena, 10));
    return true;
}

static bool delete (struct decision *decision, void *context G_GNUC_UNUSED,
                    struct error *err G_GNUC_UNUSED) {
    txn_delete(decision->txn, ROW);
    return true;
}

static bool create(struct decision *decision, void *context G_GNUC_UNUSED,
                   struct error *err G_GNUC_UNUSED) {
    txn_check(decision->txn, ROW, VERSIONSTAMP_ABSENT);
    txn_set(decision->txn, ROW, number_encode(decision->arena, 100));
    return true;
}

static bool scan_and_delete(struct decision *decision, void *context, struct error *err) {
    scan_close(scan_open(decision->snapshot, ROW, SLICE("rox")));
    return delete (decision, context, err);
}

static bool delete_and_fail(struct decision *decision, void *context, struct error *err) {
    return delete (decision, context, err) && error_code(err, ERR_PRECONDITION);
}

static const struct {
    const char *why;
    decide_fn *handlers[3];
    bool joins[3];
    uint64_t result;
} chains[] = {
    {"each sees the one before", {increment, increment, increment}, {true, true, true}, 3},
    {"a deleted row is absent", {increment, delete, increment}, {true, true, true}, 1},
    {"a sum cannot be read", {increment, add_ten, increment}, {true, true, false}, 11},
    {"a delete makes a sum known", {add_ten, delete, create}, {true, true, true}, 100},
    {"a check sees what is pending", {create, create, increment}, {true, false, true}, 101},
    {"only the first may scan",
     {scan_and_delete, create, scan_and_delete},
     {true, true, false},
     100},
    {"a failure leaves nothing", {increment, delete_and_fail, increment}, {true, false, true}, 2},
};

NODE_TEST_TIMES(a_chain_takes_the_handlers_whose_reads_it_can_answer, G_N_ELEMENTS(chains)) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    AUTO(txn_chain_release) struct txn_chain chain;
    txn_chain_init(&chain, snapshot);
    for (size_t i = 0; i < G_N_ELEMENTS(chains[_i].handlers); i++)
        ck_assert_msg(txn_chain_add(&chain, chains[_i].handlers[i], NULL) == chains[_i].joins[i],
                      "%s", chains[_i].why);
    ck_assert_int_eq(commit(&chain.txn).verdict, TXN_COMMITTED);
    ck_assert_uint_eq(stored_number(), chains[_i].result);
}

NODE_TEST(a_chain_fails_whole_if_a_row_that_it_has_read_changes) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    AUTO(txn_chain_release) struct txn_chain chain;
    txn_chain_init(&chain, snapshot);
    ck_assert(txn_chain_add(&chain, increment, NULL));
    ck_assert(txn_chain_add(&chain, increment, NULL));
    assert_ok(cluster_transact(node.cluster, add_ten, NULL, &problem));
    ck_assert_int_eq(commit(&chain.txn).verdict, TXN_CHECK_FAILED);
    ck_assert_uint_eq(stored_number(), 10);
}
