/* The sweeper and the orphan scan on a node: every verdict, the fence, pins and pages. */
#include "keys/schema/hlc.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/power.h"

#define NEWER_FORMAT SLICE("\x02\x00\x00")

static void force_count(struct chunk chunk, struct count_record record) {
    force_row(key_count(&scratch, &chunk.sha), count_record_encode(&scratch, &record));
}

static void assert_only_counter(const counter_t *counters, size_t count, size_t wanted) {
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(counters[i] == (i == wanted), "case %zu was counted %u times", i,
                      (unsigned)counters[i]);
}

NODE_TEST(a_queued_chunk_serves_its_grace_and_then_leaves_nothing) {
    struct chunk chunk = some_chunk(1);
    queue_chunk(chunk);
    pass_time(GRACE_MS / 2);
    run_pass(PASS_SWEEP);
    ck_assert(is_held(chunk));
    ck_assert_uint_eq(node_status().queue_depth, 1);
    ck_assert_uint_ge(node_status().oldest_age_ms, GRACE_MS / 2);

    pass_time(GRACE_MS / 2);
    run_pass(PASS_SWEEP);
    assert_only_counter(node.counters->sweep, SWEEP_CASES, SWEEP_RECLAIM);
    ck_assert_uint_eq(node.counters->unlinked_bytes, RECORD_HEADER_SIZE + ONE_CHUNK);
    ck_assert_uint_gt(node_status().last_success_ms[PASS_SWEEP], 0);
    assert_nothing_left();
}

NODE_TEST(each_sweep_moves_the_fence_to_its_boundary_and_none_lowers_it) {
    uint64_t before_ts = cluster_now(node.cluster);
    run_pass(PASS_SWEEP);
    uint64_t fence_ts = read_fence();
    ck_assert_uint_ge(fence_ts, before_ts - hlc_of_ms(GRACE_MS));
    ck_assert_uint_le(fence_ts, cluster_now(node.cluster) - hlc_of_ms(GRACE_MS));
    run_pass(PASS_ORPHAN);
    ck_assert_uint_eq(read_fence(), fence_ts);
}

NODE_TEST(a_refusal_tells_a_time_at_which_anchoring_succeeds) {
    struct chunk chunk = some_chunk(1);
    AUTO_TXN raise = {0};
    txn_raise_fence(&raise, UINT64_MAX);
    commit(&raise);
    AUTO_TXN stale = {0};
    txn_add_anchored(&stale, &chunk.sha, read_fence() - 1);
    struct outcome refusal = commit(&stale);
    ck_assert_int_eq(refusal.verdict, TXN_STALE_ANCHOR);
    ck_assert_int_eq(add_anchored(chunk, refusal.commit_ts), TXN_COMMITTED);
}

enum claim {
    NO_ENTRY,
    THIS_ENTRY,
    LATER_ENTRY,
};

static const struct {
    enum sweep_case want;
    uint64_t count;
    enum claim claim;
    enum claim claim_after;
} odd_entries[] = {
    {SWEEP_DROP_REFERENCED, 1, NO_ENTRY, NO_ENTRY},
    {SWEEP_DROP_SUPERSEDED, 0, LATER_ENTRY, LATER_ENTRY},
    {SWEEP_DROP_NOT_QUEUED, 0, NO_ENTRY, NO_ENTRY},
    {SWEEP_CLEAR_STALE_CLAIM, 1, THIS_ENTRY, NO_ENTRY},
};

NODE_TEST_TIMES(an_entry_that_its_record_disowns_goes_alone, G_N_ELEMENTS(odd_entries)) {
    struct chunk chunk = some_chunk(1);
    uint64_t queued_ts = queue_chunk(chunk).queued_ts;
    uint64_t claims[] = {[THIS_ENTRY] = queued_ts, [LATER_ENTRY] = queued_ts + 1};
    force_count(chunk, (struct count_record){odd_entries[_i].count,
                                             .queued_ts = claims[odd_entries[_i].claim]});
    pass_time(GRACE_MS);
    run_pass(PASS_SWEEP);
    assert_only_counter(node.counters->sweep, SWEEP_CASES, odd_entries[_i].want);
    ck_assert_uint_eq(count_rows(FAMILY_QUEUE), 0);
    ck_assert_uint_eq(read_count(&chunk.sha).count, odd_entries[_i].count);
    ck_assert_uint_eq(read_count(&chunk.sha).queued_ts, claims[odd_entries[_i].claim_after]);
    ck_assert(is_held(chunk));
}

NODE_TEST(an_unreadable_count_keeps_its_entry_and_its_chunk) {
    struct chunk chunk = some_chunk(1);
    queue_chunk(chunk);
    force_row(key_count(&scratch, &chunk.sha), NEWER_FORMAT);
    pass_time(ORPHAN_GRACE_MS);
    assert_ok(gc_run(node.gc, &problem));
    assert_only_counter(node.counters->sweep, SWEEP_CASES, SWEEP_SKIP_UNREADABLE);
    assert_only_counter(node.counters->orphan, ORPHAN_CASES, ORPHAN_KEEP_UNREADABLE);
    ck_assert_uint_eq(count_rows(FAMILY_QUEUE), 1);
    ck_assert(is_held(chunk));
}

static void copy_chunk(void) {
    ck_assert_int_eq(add_copied(some_chunk(1)), TXN_COMMITTED);
}

static void copy_and_remove_chunk(void) {
    copy_chunk();
    ck_assert_int_eq(remove_reference(some_chunk(1)), TXN_COMMITTED);
}

static void (*const rivals_of_a_sweep[])(void) = {copy_chunk, copy_and_remove_chunk};

/* Between its reading of the queue, which follows that of the holds, and its commit. */
NODE_TEST_TIMES(a_sweep_that_loses_a_race_takes_nothing_of_that_chunk,
                G_N_ELEMENTS(rivals_of_a_sweep)) {
    queue_chunk(some_chunk(1));
    queue_chunk(some_chunk(2));
    pass_time(GRACE_MS);
    interrupt_at(AFTER_SNAPSHOT, 1, rivals_of_a_sweep[_i]);
    run_pass(PASS_SWEEP);
    ck_assert_uint_eq(node.counters->lost_races, 1);
    assert_only_counter(node.counters->sweep, SWEEP_CASES, SWEEP_RECLAIM);
    ck_assert_uint_eq(count_rows(FAMILY_COUNT), 1);
    ck_assert(is_held(some_chunk(1)));
    ck_assert(!is_held(some_chunk(2)));
}

static void upload_chunk(void) {
    put("key", some_chunk(1).bytes);
}

/* The third snapshot is the one that shows no count record. */
NODE_TEST(an_upload_between_the_evidence_and_the_unlink_keeps_its_chunk) {
    queue_chunk(some_chunk(1));
    pass_time(GRACE_MS);
    interrupt_at(AFTER_SNAPSHOT, 2, upload_chunk);
    run_pass(PASS_SWEEP);
    ck_assert_uint_eq(node.counters->sweep[SWEEP_RECLAIM], 1);
    assert_object("key", some_chunk(1).bytes);
}

NODE_TEST(a_counted_chunk_is_not_unlinked_whoever_asks) {
    struct chunk chunk = some_chunk(1);
    upload_chunk();
    collect_all();
    size_t unlinked;
    assert_ok(collector_unlink(node.collector, &chunk.sha, 1, &unlinked, &problem));
    ck_assert_uint_eq(unlinked, 0);
    assert_object("key", chunk.bytes);
}

static void reclaim_as_another_node(struct queue_entry entry) {
    AUTO_TXN txn = {0};
    txn_reclaim(&txn, &entry);
    ck_assert_uint_eq(commit(&txn).lost_races, 0);
}

NODE_TEST(a_holder_unlinks_what_another_sweeper_reclaimed) {
    reclaim_as_another_node(queue_chunk(some_chunk(1)));
    pass_time(GRACE_MS);
    run_pass(PASS_SWEEP);
    ck_assert_uint_eq(node.counters->sweep[SWEEP_RECLAIM], 0);
    assert_nothing_left();
}

static void scan_expecting(enum orphan_case wanted) {
    run_pass(PASS_ORPHAN);
    assert_only_counter(node.counters->orphan, ORPHAN_CASES, wanted);
    ck_assert_int_eq(is_held(some_chunk(1)), wanted != ORPHAN_RECLAIM);
}

POWER_TEST(the_scan_takes_a_chunk_whose_reclaim_a_crash_cut_short) {
    reclaim_as_another_node(queue_chunk(some_chunk(1)));
    cut_power(ALL_WRITTEN);
    pass_time(ORPHAN_GRACE_MS);
    scan_expecting(ORPHAN_RECLAIM);
    assert_nothing_left();
}

NODE_TEST(the_scan_keeps_a_young_chunk) {
    anchor(some_chunk(1));
    pass_time(ORPHAN_GRACE_MS - HOUR_MS);
    scan_expecting(ORPHAN_KEEP_WITHIN_GRACE);
}

NODE_TEST(the_scan_keeps_a_referenced_chunk) {
    upload_chunk();
    pass_time(ORPHAN_GRACE_MS);
    scan_expecting(ORPHAN_KEEP_REFERENCED);
}

NODE_TEST(the_scan_leaves_a_queued_chunk_to_the_sweeper) {
    queue_chunk(some_chunk(1));
    pass_time(ORPHAN_GRACE_MS);
    scan_expecting(ORPHAN_KEEP_QUEUED);
}

NODE_TEST(the_scan_keeps_an_orphan_that_an_upload_reaches_first) {
    anchor(some_chunk(1));
    pass_time(ORPHAN_GRACE_MS);
    interrupt_at(AFTER_SNAPSHOT, 0, upload_chunk);
    scan_expecting(ORPHAN_KEEP_CHANGED);
}

static void strand_chunk(void) {
    struct queue_entry entry = queue_chunk(some_chunk(1));
    force_row(key_queue(&scratch, &entry), NO_SLICE);
    pass_time(ORPHAN_GRACE_MS);
}

NODE_TEST(a_zero_count_with_no_entry_is_queued_again) {
    strand_chunk();
    scan_expecting(ORPHAN_REQUEUE);
    assert_counts_match();
    collect_all();
    assert_nothing_left();
}

NODE_TEST(queueing_again_does_not_overwrite_a_count_raised_meanwhile) {
    struct chunk chunk = some_chunk(1);
    strand_chunk();
    interrupt_at(AFTER_LOOKUP, 0, copy_chunk);
    run_pass(PASS_ORPHAN);
    ck_assert_uint_eq(node.counters->lost_races, 1);
    ck_assert_uint_eq(read_count(&chunk.sha).count, 1);
}

enum {
    BACKLOG = 2 * GC_PAGE + 1
};

NODE_TEST(a_sweep_commits_a_page_at_a_time) {
    uint64_t anchor_ts = cluster_now(node.cluster);
    struct chunk *chunks = anchor_many(BACKLOG, 64);
    AUTO_TXN txn = {0};
    for (size_t i = 0; i < BACKLOG; i++) {
        txn_add_anchored(&txn, &chunks[i].sha, anchor_ts);
        txn_remove_reference(&txn, &chunks[i].sha);
    }
    commit(&txn);
    ck_assert_uint_eq(node_status().queue_depth, BACKLOG);
    pass_time(GRACE_MS);
    uint64_t index = cluster_progress(node.cluster).index;
    run_pass(PASS_SWEEP);
    ck_assert_msg(cluster_progress(node.cluster).index == index + 4, "not the fence and 3 pages");
    ck_assert_uint_eq(node.counters->sweep[SWEEP_RECLAIM], BACKLOG);
    assert_nothing_left();
}

NODE_TEST(a_page_of_unreadable_counts_does_not_block_the_queue) {
    AUTO_TXN txn = {0};
    for (uint32_t i = 0; i < GC_PAGE; i++) {
        struct queue_entry entry = {1, sha256_of(noise(i, 8))};
        txn_set(&txn, key_queue(&scratch, &entry), EMPTY_VALUE);
        txn_set(&txn, key_count(&scratch, &entry.sha), NEWER_FORMAT);
    }
    commit(&txn);
    queue_chunk(some_chunk(1));
    pass_time(GRACE_MS);
    run_pass(PASS_SWEEP);
    ck_assert_uint_eq(node.counters->sweep[SWEEP_SKIP_UNREADABLE], GC_PAGE);
    ck_assert(!is_held(some_chunk(1)));
}

NODE_TEST(the_scan_visits_each_chunk_of_every_page_once) {
    anchor_many(BACKLOG, 64);
    run_pass(PASS_ORPHAN);
    ck_assert_uint_eq(node.counters->orphan[ORPHAN_KEEP_WITHIN_GRACE], BACKLOG);
    pass_time(ORPHAN_GRACE_MS);
    run_pass(PASS_ORPHAN);
    ck_assert_uint_eq(node.counters->orphan[ORPHAN_RECLAIM], BACKLOG);
    assert_nothing_left();
}

NODE_TEST(the_releaser_pages_past_a_marker_that_it_cannot_read) {
    force_row(key_of(&scratch, FAMILY_MARKER, SLICE("a")), NEWER_FORMAT);
    for (int i = 0; i < 130; i++)
        assert_ok(upload_abort(&node.objects, create_upload("key"), &problem));
    assert_fails(gc_run_pass(node.gc, PASS_RELEASE, &problem), ERR_CORRUPT);
    ck_assert_uint_eq(count_rows(FAMILY_MARKER), 1);
    ck_assert_uint_eq(node_status().failures[PASS_RELEASE], 1);
}

NODE_TEST(a_pass_that_succeeds_ends_a_row_of_failures) {
    struct slice key = key_of(&scratch, FAMILY_MARKER, SLICE("a"));
    force_row(key, NEWER_FORMAT);
    for (int i = 0; i < 2; i++)
        assert_fails(gc_run_pass(node.gc, PASS_RELEASE, &problem), ERR_CORRUPT);
    run_pass(PASS_SWEEP);
    ck_assert_uint_eq(node_status().failures_in_a_row[PASS_RELEASE], 2);
    force_row(key, NO_SLICE);
    run_pass(PASS_RELEASE);
    ck_assert_uint_eq(node_status().failures_in_a_row[PASS_RELEASE], 0);
}

NODE_TEST(a_marker_whose_key_is_too_short_clears_nothing) {
    upload_chunk();
    struct slice marker = marker_encode(&scratch, &(struct marker){.state = MARKER_RELEASING});
    force_row(key_of(&scratch, FAMILY_MARKER, scope_bucket(&scratch, BUCKET, 1)), marker);
    assert_fails(gc_run_pass(node.gc, PASS_RELEASE, &problem), ERR_CORRUPT);
    assert_object("key", some_chunk(1).bytes);
}

NODE_TEST(a_sweep_returns_the_space_of_deleted_metadata) {
    for (uint32_t i = 0; i < 300; i++)
        put(arena_printf(&scratch, "key%u", i), noise(i, INLINE_BYTES_MAX));
    ck_assert_uint_gt(folder_bytes(node_path("meta")), 300 * KIB);
    assert_ok(bucket_delete(&node.objects, BUCKET, 0, true, &problem));
    run_pass(PASS_RELEASE);
    run_pass(PASS_SWEEP);
    node_close();
    ck_assert_uint_lt(folder_bytes(node_path("meta")), 50 * KIB);
}

static void open_and_delete(struct slice bytes, struct download *download) {
    put("key", bytes);
    assert_ok(open_download("key", download));
    delete_key("key");
}

NODE_TEST(a_running_read_pins_what_it_needs) {
    struct slice bytes = noise(1, SEVERAL_BATCHES);
    struct download download = {0};
    open_and_delete(bytes, &download);
    collect_all();
    struct slice found;
    assert_ok(read_rest(download.reader, &found));
    assert_same_bytes(found, bytes);
    close_download(&download);
    run_pass(PASS_SWEEP);
    assert_nothing_left();
}

NODE_TEST(a_read_that_outlasts_its_pin_fails_loudly) {
    AUTO_DOWNLOAD download = {0};
    open_and_delete(some_chunk(1).bytes, &download);
    pass_time(DAY_MS + GRACE_MS);
    run_pass(PASS_SWEEP);
    struct slice found;
    assert_fails(read_rest(download.reader, &found), ERR_CORRUPT);
}
