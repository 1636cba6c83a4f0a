/* A backup's hold on collection. */
#include "gc/pins/hold.h"
#include "tests/unit/support/chunks.h"

/* Time passes, and the backup goes on. */
static void outlast_grace(uint64_t id) {
    for (uint64_t passed_ms = 0; passed_ms <= GRACE_MS; passed_ms += HOLD_TERM_MS / 2) {
        pass_time(HOLD_TERM_MS / 2);
        assert_ok(hold_keep(node.cluster, id, &problem));
    }
}

NODE_TEST(a_hold_spares_what_dies_after_it_and_nothing_older) {
    queue_chunk(some_chunk(1));
    pass_time(1);
    assert_ok(hold_keep(node.cluster, 7, &problem));
    queue_chunk(some_chunk(2));
    outlast_grace(7);
    node_restart();
    run_pass(PASS_SWEEP);
    ck_assert(!is_held(some_chunk(1)));
    ck_assert(is_held(some_chunk(2)));
    ck_assert_uint_eq(node.counters->lost_races, 0);
    assert_ok(hold_release(node.cluster, 7, &problem));
    run_pass(PASS_SWEEP);
    ck_assert(!is_held(some_chunk(2)));
}

NODE_TEST(a_sweep_that_has_not_seen_the_hold_is_refused) {
    assert_ok(hold_keep(node.cluster, 7, &problem));
    struct queue_entry entry = queue_chunk(some_chunk(1));
    AUTO_TXN txn = {0};
    txn_reclaim(&txn, &entry);
    ck_assert_uint_eq(commit(&txn).lost_races, 1);
    ck_assert_uint_eq(count_rows(FAMILY_COUNT), 1);
}

NODE_TEST(the_end_of_one_backup_leaves_the_hold_of_another) {
    assert_ok(hold_keep(node.cluster, 7, &problem));
    assert_ok(hold_keep(node.cluster, 8, &problem));
    queue_chunk(some_chunk(1));
    assert_ok(hold_release(node.cluster, 7, &problem));
    outlast_grace(8);
    run_pass(PASS_SWEEP);
    ck_assert(is_held(some_chunk(1)));
}

NODE_TEST(a_hold_that_is_not_renewed_ends_and_leaves_no_row) {
    assert_ok(hold_keep(node.cluster, 7, &problem));
    queue_chunk(some_chunk(1));
    collect_all();
    ck_assert(!is_held(some_chunk(1)));
    ck_assert_ptr_null(read_row(HOLDS_KEY).value.ptr);
}

NODE_TEST(holds_have_a_limit) {
    for (uint64_t id = 1; id <= HOLDS_MAX; id++)
        assert_ok(hold_keep(node.cluster, id, &problem));
    assert_fails(hold_keep(node.cluster, HOLDS_MAX + 1, &problem), ERR_SLOW_DOWN);
    assert_ok(hold_keep(node.cluster, 1, &problem));
}

TEST(the_bytes_of_holds) {
    struct slice value = holds_encode(&scratch, &(struct holds){1, {{1, 2, 3}}, 0});
    assert_same_bytes(value, from_hex("01 01 0000000000000001 0000000000000002 0000000000000003"));
}
