/* PUTs: batches, markers, conditions and releases. */
#include "gc/release/release.h"
#include "src/chunk/chunker.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

static const struct conditions none;

static uint64_t log_index(void) {
    return cluster_progress(node.cluster).index;
}

NODE_TEST(a_small_put_is_one_transaction) {
    uint64_t index = log_index();
    put("key", noise(1, MIB));
    ck_assert_uint_eq(log_index(), index + 1);
    ck_assert_uint_eq(count_rows(FAMILY_MARKER), 0);
}

NODE_TEST(a_large_put_streams_under_one_marker_and_appears_at_its_end) {
    struct slice bytes = noise(1, 9 * MIB);
    struct attempt *attempt = begin_put("key", bytes);
    ck_assert_uint_eq(budget_used(&node.storage.budget), 4 * MIB);
    ck_assert_uint_ge(chunk_store_stats(node.chunk_store).stored_bytes, 7 * MIB);
    ck_assert_uint_eq(count_rows(FAMILY_MARKER), 1);
    ck_assert_uint_eq(node_status().staging_attempts, 1);
    assert_counts_match();
    assert_no_object("key");

    uint64_t index = log_index();
    assert_ok(finish_put(attempt, bytes, none));
    ck_assert_uint_eq(log_index(), index + 1);
    ck_assert_uint_eq(count_rows(FAMILY_MARKER), 0);
    assert_object("key", bytes);
}

NODE_TEST(cuts_do_not_depend_on_writes_or_batches) {
    struct slice bytes = any_bytes(3 * MIB);
    put("whole", bytes);
    uint64_t chunks = chunk_store_stats(node.chunk_store).chunks;
    node.storage.budget.limit = MIB;
    struct attempt *attempt = begin_put("pieces", SLICE(""));
    for (struct slice rest = bytes; rest.len;) {
        struct slice piece = slice_head(rest, any_below(CHUNK_MAX));
        assert_ok(attempt_write(attempt, piece, &problem));
        rest = slice_skip(rest, piece.len);
    }
    assert_ok(finish_put(attempt, bytes, none));
    ck_assert_uint_eq(chunk_store_stats(node.chunk_store).chunks, chunks);
    assert_object("pieces", bytes);
}

NODE_TEST(a_chunk_counts_once_for_each_place_in_an_object) {
    size_t len = 5 * (size_t)CHUNK_MAX;
    struct slice zeros = slice_at(arena_zeroed(&scratch, len), len);
    put("key", zeros);
    struct chunk chunk = chunk_of(slice_head(zeros, CHUNK_MAX));
    ck_assert_uint_eq(read_count(&chunk.sha).count, 5);
    delete_key("key");
    ck_assert_uint_eq(read_count(&chunk.sha).count, 0);
}

static void collect_the_anchored_chunk(void) {
    collect_all();
    ck_assert(!is_held(some_chunk(1)));
}

NODE_TEST(a_refused_batch_is_anchored_again_from_the_bytes_it_kept) {
    struct slice bytes = some_chunk(1).bytes;
    struct attempt *attempt = begin_put("key", bytes);
    interrupt_at(AFTER_SNAPSHOT, 0, collect_the_anchored_chunk);
    assert_ok(finish_put(attempt, bytes, none));
    assert_interrupted();
    assert_object("key", bytes);
}

NODE_TEST(a_batch_that_commits_twice_adds_its_references_once) {
    AUTO(chunk_batch_close) struct chunk_batch chunk_batch = {0};
    struct chunk chunk = some_chunk(1);
    struct chunk_batch_plan plan = {&node.storage.budget, &no_cipher, .expected_bytes = ONE_CHUNK};
    assert_ok(chunk_batch_open(&chunk_batch, &plan, &problem));
    chunk_batch_write(&chunk_batch, chunk.bytes);
    chunk_batch_cut(&chunk_batch, true);
    AUTO_TXN txn = {0};
    struct decision decision = {.arena = &scratch, .txn = &txn};
    assert_ok(chunk_batch_anchor(&chunk_batch, node.objects.replicas, &problem));
    chunk_batch_declare(&chunk_batch, &decision, SLICE("attempt"), 0);
    ck_assert_int_eq(commit(&txn).verdict, TXN_COMMITTED);
    ck_assert_int_eq(commit(&txn).verdict, TXN_CHECK_FAILED);
    assert_counts_match();
}

NODE_TEST(two_releasers_of_one_row_remove_its_references_once) {
    struct chunk chunk = some_chunk(1);
    put("released", chunk.bytes);
    put("kept", chunk.bytes);
    AUTO_DOWNLOAD download = {0};
    assert_ok(open_download("released", &download));
    const struct head *head = &download.head;
    g_autoptr(snapshot_t) snapshot = cluster_peek(node.cluster);
    AUTO_TXN txn = {0};
    release_attempt(&(struct decision){snapshot, &scratch, &txn},
                    plain_body_scope(&scratch, head->scope, head->manifest.upload), ONE_CHUNK);
    ck_assert_int_eq(commit(&txn).verdict, TXN_COMMITTED);
    ck_assert_int_eq(commit(&txn).verdict, TXN_CHECK_FAILED);
    ck_assert_uint_eq(read_count(&chunk.sha).count, 1);
}

static const struct {
    size_t size;
    bool overwrites;
    size_t markers;
} release_cases[] = {
    {100, false, 0},
    {100, true, 0},
    {4 * MIB, false, 0},
    {4 * MIB, true, 0},
    {SEVERAL_BATCHES, false, 1},
    {SEVERAL_BATCHES, true, 1},
};

NODE_TEST_TIMES(a_small_body_is_released_on_the_spot_and_a_large_one_by_marker,
                G_N_ELEMENTS(release_cases)) {
    put("key", noise(1, release_cases[_i].size));
    if (release_cases[_i].overwrites)
        put("key", SLICE(""));
    else
        delete_key("key");
    ck_assert_uint_eq(node_status().pending_releases, release_cases[_i].markers);
    ck_assert_int_eq(count_rows(FAMILY_CHUNKREF) > 0, release_cases[_i].markers > 0);
    run_pass(PASS_RELEASE);
    ck_assert_uint_eq(count_rows(FAMILY_CHUNKREF) + count_rows(FAMILY_INLINE), 0);
    ck_assert_uint_eq(count_rows(FAMILY_MARKER), 0);
    assert_counts_match();
}

NODE_TEST(a_put_that_is_given_up_is_released_without_a_grace) {
    attempt_close(begin_put("key", noise(1, SEVERAL_BATCHES)));
    run_pass(PASS_RELEASE);
    ck_assert_uint_eq(count_rows(FAMILY_CHUNKREF), 0);
    collect_all();
    assert_nothing_left();
}

POWER_TEST(a_put_cut_short_by_a_crash_is_released_after_the_orphan_grace) {
    struct attempt *attempt = begin_put("key", noise(1, SEVERAL_BATCHES));
    const char *image = power_image(node.folder, ONLY_SYNCED);
    attempt_close(attempt);
    node_boot_image(image);
    pass_time(ORPHAN_GRACE_MS - HOUR_MS);
    run_pass(PASS_RELEASE);
    ck_assert_uint_eq(node_status().staging_attempts, 1);
    collect_all();
    ck_assert_uint_eq(node.counters->abandoned_attempts, 1);
    assert_nothing_left();
}

/* The releaser then sees the marker alone, as it does that of a writer on another node. */
static struct attempt *begin_distant_put(struct slice bytes) {
    static struct pins distant_pins;
    node.objects.pins = &distant_pins;
    return begin_put("key", bytes);
}

static struct attempt *stalled;

static void write_another_batch(void) {
    assert_ok(attempt_write(stalled, noise(2, 2 * MIB), &problem));
}

static void assert_stalled_put_finishes(void) {
    struct slice bytes = arena_join(&scratch, noise(1, 3 * MIB), noise(2, 2 * MIB));
    assert_ok(finish_put(stalled, bytes, none));
    ck_assert_uint_eq(node.counters->abandoned_attempts, 0);
    collect_all();
    assert_object("key", bytes);
}

NODE_TEST(every_batch_refreshes_the_marker) {
    stalled = begin_distant_put(noise(1, 3 * MIB));
    pass_time(ORPHAN_GRACE_MS - HOUR_MS);
    write_another_batch();
    pass_time(ORPHAN_GRACE_MS - HOUR_MS);
    run_pass(PASS_RELEASE);
    assert_stalled_put_finishes();
}

NODE_TEST(a_writer_that_moves_before_the_flip_keeps_its_attempt) {
    stalled = begin_distant_put(noise(1, 3 * MIB));
    pass_time(ORPHAN_GRACE_MS);
    interrupt_at(AFTER_SNAPSHOT, 0, write_another_batch);
    run_pass(PASS_RELEASE);
    assert_stalled_put_finishes();
}

NODE_TEST(a_slow_put_on_this_node_is_not_given_up) {
    stalled = begin_put("key", noise(1, 3 * MIB));
    collect_all();
    write_another_batch();
    assert_stalled_put_finishes();
}

static void finish_after_flip(void) {
    ck_assert_uint_eq(node_status().pending_releases, 1);
    ck_assert_uint_gt(count_rows(FAMILY_CHUNKREF), 0);
    assert_fails(finish_put(stalled, noise(1, 3 * MIB), none), ERR_UNAVAILABLE);
}

NODE_TEST(the_releaser_flips_a_stale_marker_before_it_drops_anything) {
    stalled = begin_distant_put(noise(1, 3 * MIB));
    pass_time(ORPHAN_GRACE_MS);
    interrupt_at(AFTER_SNAPSHOT, 1, finish_after_flip);
    run_pass(PASS_RELEASE);
    assert_interrupted();
    collect_all();
    assert_nothing_left();
}

static void release_stale_attempts(void) {
    pass_time(ORPHAN_GRACE_MS);
    run_pass(PASS_RELEASE);
}

NODE_TEST(a_batch_decided_before_the_flip_fails_its_check_of_the_marker) {
    stalled = begin_distant_put(noise(1, 3 * MIB));
    interrupt_at(AFTER_SNAPSHOT, 0, release_stale_attempts);
    assert_fails(finish_put(stalled, noise(1, 3 * MIB), none), ERR_UNAVAILABLE);
    collect_all();
    assert_nothing_left();
}

static void put_rival(void) {
    put("key", noise(2, ONE_CHUNK));
}

static bool put_against_rival(struct conditions conditions) {
    struct attempt *attempt = begin_put("key", noise(1, ONE_CHUNK));
    interrupt_at(AFTER_SNAPSHOT, 0, put_rival);
    return finish_put(attempt, noise(1, ONE_CHUNK), conditions);
}

NODE_TEST(of_two_creates_exactly_one_wins) {
    assert_fails(put_against_rival((struct conditions){.if_none_match = SLICE("*")}),
                 ERR_PRECONDITION);
    assert_object("key", noise(2, ONE_CHUNK));
    assert_counts_match();
}

NODE_TEST(of_two_swaps_exactly_one_wins) {
    put("key", SLICE("old"));
    struct conditions conditions = {.if_match = choose_part(1, SLICE("old")).etag};
    assert_fails(put_against_rival(conditions), ERR_PRECONDITION);
    assert_object("key", noise(2, ONE_CHUNK));
}

NODE_TEST(a_changed_versionstamp_is_not_a_changed_etag) {
    put_rival();
    struct conditions conditions = {.if_match = choose_part(1, noise(2, ONE_CHUNK)).etag};
    assert_ok(put_against_rival(conditions));
    assert_interrupted();
    assert_object("key", noise(1, ONE_CHUNK));
    delete_key("key");
    collect_all();
    assert_nothing_left();
}

NODE_TEST(a_conditional_delete_is_judged_again_after_a_race) {
    put("key", SLICE("old"));
    struct object_deletion deletion = {
        &node.objects, name_of("key"),
        .conditions = {.if_match = choose_part(1, SLICE("old")).etag}};
    interrupt_at(AFTER_SNAPSHOT, 0, put_rival);
    assert_fails(object_delete(&deletion, &problem), ERR_PRECONDITION);
    assert_object("key", noise(2, ONE_CHUNK));
}

NODE_TEST(below_the_reserve_only_writes_are_refused) {
    put("key", noise(1, ONE_CHUNK));
    node.storage.reserve.reserve_bytes = UINT64_MAX;
    assert_fails(try_put(name_of("other"), SLICE("x"), none), ERR_DISK_FULL);
    assert_object("key", noise(1, ONE_CHUNK));
    delete_key("key");
    collect_all();
    assert_nothing_left();
}

NODE_TEST(an_upload_beyond_the_budget_is_told_to_slow_down) {
    node.storage.budget.limit = MIB;
    g_autoptr(attempt_t) running = begin_put("first", SLICE(""));
    assert_fails(try_put(name_of("second"), SLICE("x"), none), ERR_SLOW_DOWN);
}
