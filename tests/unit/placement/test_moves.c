/* The trace by which each losing variant of tests/model/move.pml loses data, on the real code.
 * As in the model there are two holders, and a chunk has one owner. --copies does not allow that,
 * but with more owners each trace is the same, once for every copy. */
#include "src/placement/repair/repair_page.h"
#include "tests/unit/support/chunks.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/nodes.h"

enum {
    OWNER = 0,
    SOURCE = 1, /* Its copy is surplus. */
};

struct move {
    struct repair_page repair_page;
    struct hand_over hand_over;
};

static struct chunk chunk;

static void make_owner(size_t position) {
    struct roster *roster = read_roster();
    for (size_t i = 0; i < roster->count; i++)
        roster->members[i].weight = i == position ? UINT32_MAX : 1;
    write_roster(roster);
    ck_assert_uint_eq(placement_owners(roster, &chunk.sha), MEMBER_BIT(position));
}

static void create_holders(void) {
    chunk = some_chunk(1);
    nodes_create(2, 1);
    make_owner(OWNER);
}

#define MOVE_TEST(name) \
    TEST_WITH(name, .runs = 1, .set_up = create_holders, .tear_down = nodes_close)

/* The first half of an upload. Returns its stamp. */
static uint64_t anchor_on(size_t position) {
    uint64_t now_ts = cluster_now(node.cluster);
    assert_ok(chunk_store_anchor(replicas_of(position)->chunk_store, &chunk, 1, now_ts, &problem));
    return now_ts;
}

static void upload_to(size_t position) {
    ck_assert_int_eq(add_anchored(chunk, anchor_on(position)), TXN_COMMITTED);
}

static struct move *read_page_on(size_t position) {
    nodes_catch_up();
    struct move *move = arena_new(&scratch, struct move, 1);
    move->repair_page.replicas = replicas_of(position);
    move->repair_page.roster = read_roster();
    assert_ok(repair_page_read(&move->repair_page, &problem));
    ck_assert_uint_eq(move->repair_page.count, 1);
    return move;
}

/* Returns whether the owner has acknowledged the chunk. */
static bool try_hand_over(struct move *move) {
    assert_ok(repair_page_hand_over(&move->repair_page, &move->hand_over, &problem));
    return move->hand_over.surplus.count == 1;
}

static struct move *hand_over_from(size_t position) {
    struct move *move = read_page_on(position);
    eventually(try_hand_over(move));
    return move;
}

static void drop(struct move *move) {
    assert_ok(repair_page_drop(&move->repair_page, &move->hand_over, &problem));
}

static void move_to_owner(void) {
    drop(hand_over_from(SOURCE));
    ck_assert(!node_holds(SOURCE, chunk));
}

/* Deletes the one reference, and does what a sweep with this fence commits. */
static void delete_and_reclaim(uint64_t fence_ts) {
    ck_assert_int_eq(remove_reference(chunk), TXN_COMMITTED);
    struct queue_entry entry = {read_count(&chunk.sha).queued_ts, chunk.sha};
    AUTO_TXN txn = {0};
    txn_reclaim(&txn, &entry);
    txn_raise_fence(&txn, fence_ts);
    ck_assert_int_eq(commit(&txn).verdict, TXN_COMMITTED);
    ck_assert_uint_eq(count_rows(FAMILY_COUNT), 0);
    ck_assert_uint_eq(read_fence(), fence_ts);
}

static void collect_on(size_t position) {
    nodes_catch_up();
    use_node(position);
    size_t unlinked;
    assert_ok(collector_unlink(node.collector, &chunk.sha, 1, &unlinked, &problem));
    use_node(OWNER);
}

static void raise_fence(void) {
    uint64_t fence_ts;
    pass_time(2 * GRACE_MS);
    assert_ok(collector_raise_fence(node.collector, GRACE_MS, &fence_ts, &problem));
}

static void assert_not_lost(void) {
    ck_assert_uint_gt(read_count(&chunk.sha).count, 0);
    ck_assert_msg(node_holds(OWNER, chunk) || node_holds(SOURCE, chunk),
                  "a referenced chunk is on no disk");
}

static void upload_and_move(void) {
    upload_to(SOURCE);
    move_to_owner();
}

/* The owner says that it has the chunk, but its collector has already judged that copy. */
MOVE_TEST(probe_an_old_copy_that_is_about_to_be_collected_is_stamped_anew) {
    anchor_on(OWNER);
    raise_fence();
    interrupt_at(AFTER_SNAPSHOT, 0, upload_and_move);
    size_t unlinked;
    assert_ok(collector_unlink(node.collector, &chunk.sha, 1, &unlinked, &problem));
    assert_interrupted();
    assert_not_lost();
}

MOVE_TEST(probe_a_copy_that_is_damaged_unnoticed_does_not_count) {
    upload_to(SOURCE);
    anchor_on(OWNER);
    damage_record(chunk, RECORD_HEADER_SIZE);
    ck_assert(chunk_store_holds(node.chunk_store, &chunk.sha));
    struct move *move = read_page_on(SOURCE);
    assert_ok(repair_page_check_owners(&move->repair_page, &problem));
    assert_not_lost();
}

/* The source's copy stands for an upload that has yet to commit. */
MOVE_TEST(fence_only_the_stamp_of_a_running_upload_moves_with_the_copy) {
    upload_to(OWNER);
    pass_time(GRACE_MS);
    uint64_t anchor_ts = anchor_on(SOURCE);
    move_to_owner();
    delete_and_reclaim(anchor_ts);
    collect_on(OWNER);

    ck_assert_int_eq(add_anchored(chunk, anchor_ts), TXN_COMMITTED);
    assert_not_lost();
}

/* The roster changes between their surveys, so each takes the other for the owner. */
MOVE_TEST(no_recheck_two_nodes_that_hand_over_to_each_other_do_not_both_drop) {
    upload_to(OWNER);
    anchor_on(SOURCE);
    struct move *there = hand_over_from(SOURCE);
    make_owner(SOURCE);
    struct move *back = hand_over_from(OWNER);
    drop(there);
    drop(back);
    assert_not_lost();
}

MOVE_TEST(no_recheck_an_upload_between_hand_over_and_drop_keeps_the_copy) {
    upload_to(OWNER);
    anchor_on(SOURCE);
    struct move *move = hand_over_from(SOURCE);
    pass_time(GRACE_MS);
    uint64_t anchor_ts = anchor_on(SOURCE);
    drop(move);
    delete_and_reclaim(anchor_ts);
    collect_on(OWNER);
    collect_on(SOURCE);

    ck_assert_int_eq(add_anchored(chunk, anchor_ts), TXN_COMMITTED);
    assert_not_lost();
}

MOVE_TEST(a_hand_over_stamps_the_owner_with_the_fence_if_that_is_higher) {
    upload_to(OWNER);
    anchor_on(SOURCE);
    raise_fence();
    ck_assert_uint_lt(find_blob(chunk).written_at_ts, read_fence());
    move_to_owner();
    ck_assert_uint_eq(find_blob(chunk).written_at_ts, read_fence());
}

MOVE_TEST(a_surplus_copy_stays_while_its_owner_is_down) {
    upload_to(OWNER);
    anchor_on(SOURCE);
    make_owner(SOURCE);
    stop_node(SOURCE);
    struct move *move = read_page_on(OWNER);
    assert_ok(repair_page_check_owners(&move->repair_page, &problem));
    ck_assert(is_held(chunk));
}

static bool try_pull(struct move *move) {
    move->repair_page.pulled_up_to = 0;
    assert_ok(repair_page_pull_some(&move->repair_page, &problem));
    return move->repair_page.totals.pulled_chunks == 1;
}

MOVE_TEST(a_surplus_copy_goes_only_once_the_owner_has_pulled_it) {
    upload_to(SOURCE);
    struct move *early = read_page_on(SOURCE);
    assert_ok(repair_page_check_owners(&early->repair_page, &problem));
    ck_assert(node_holds(SOURCE, chunk));
    ck_assert_uint_eq(early->repair_page.totals.dropped_chunks, 0);

    struct move *pull = read_page_on(OWNER);
    eventually(try_pull(pull));
    move_to_owner();
    ck_assert(node_holds(OWNER, chunk));
}
