/* The trace by which each losing variant of tests/model/gc.pml loses data, on the real code. */
#include "tests/unit/support/client.h"
#include "tests/unit/support/power.h"

/* The sweeper finds the chunk unchanged since it looked, for the upload anchored before that. */
NODE_TEST(unchanged_a_blob_anchored_before_the_sweep_stays) {
    struct chunk chunk = some_chunk(1);
    queue_chunk(chunk);
    pass_time(GRACE_MS);
    uint64_t anchor_ts = anchor(chunk);
    run_pass(PASS_SWEEP);
    ck_assert_uint_eq(node.counters->sweep[SWEEP_RECLAIM], 1);

    ck_assert_int_eq(add_anchored(chunk, anchor_ts), TXN_COMMITTED);
    assert_ok(chunk_is_readable(&chunk.sha));
}

NODE_TEST(no_refusal_a_commit_whose_anchor_the_fence_passed_is_refused) {
    struct chunk chunk = some_chunk(1);
    uint64_t anchor_ts = anchor(chunk);
    pass_time(ORPHAN_GRACE_MS);
    run_pass(PASS_ORPHAN);
    ck_assert(!is_held(chunk));

    ck_assert_int_eq(add_anchored(chunk, anchor_ts), TXN_STALE_ANCHOR);
    ck_assert_uint_eq(count_rows(FAMILY_COUNT), 0);
}

POWER_TEST(lazy_anchor_a_restamp_survives_a_power_cut) {
    struct chunk chunk = some_chunk(1);
    anchor(chunk);
    pass_time(ORPHAN_GRACE_MS);
    uint64_t anchor_ts = anchor(chunk);
    cut_power(ONLY_SYNCED);
    run_pass(PASS_ORPHAN);

    ck_assert_int_eq(add_anchored(chunk, anchor_ts), TXN_COMMITTED);
    assert_ok(chunk_is_readable(&chunk.sha));
}

NODE_TEST(blind_copy_a_copy_of_a_reclaimed_chunk_is_refused) {
    struct chunk chunk = some_chunk(1);
    put("source", chunk.bytes);
    struct attempt *copy = begin_put("target", SLICE(""));
    struct chunkref ref = {chunk.sha, ONE_CHUNK, ENCODING_PLAIN};
    assert_ok(attempt_reference(copy, &ref, &problem));
    delete_key("source");
    collect_all();
    ck_assert(!is_held(chunk));

    assert_fails(finish_put(copy, chunk.bytes, (struct conditions){0}), ERR_CHUNK_GONE);
    assert_no_object("target");
    assert_nothing_left();
}
