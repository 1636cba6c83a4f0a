/* Where an upload's chunks go, among three nodes that keep two copies. */
#include "src/placement/chunks/replica_write.h"
#include "tests/unit/support/client.h"
#include "tests/unit/support/interpose.h"
#include "tests/unit/support/nodes.h"

enum {
    WRITER = 0,
    OTHER_OWNER = 1,
    STAND_IN = 2,
};

static struct chunk chunk; /* WRITER and OTHER_OWNER own it. */

static void create_three(void) {
    nodes_create(3, 2);
    const struct roster *roster = read_roster();
    uint32_t variety = 0;
    do
        chunk = some_chunk(variety++);
    while (placement_owners(roster, &chunk.sha) & MEMBER_BIT(STAND_IN));
}

#define SPREAD_TEST_TIMES(name, times) \
    TEST_WITH(name, .runs = (times), .set_up = create_three, .tear_down = nodes_close)
#define SPREAD_TEST(name) SPREAD_TEST_TIMES(name, 1)

static bool try_spread(struct anchor_result *out) {
    return replica_write_anchor(replicas_of(WRITER), &chunk, 1, out, &problem);
}

static void assert_holders(const struct anchor_result *anchor_result, size_t first, size_t second) {
    const struct roster *roster = read_roster();
    ck_assert_uint_eq(anchor_result->holder_count, 2);
    ck_assert_uint_eq(anchor_result->holders[0], roster->members[first].id);
    ck_assert_uint_eq(anchor_result->holders[1], roster->members[second].id);
    ck_assert(node_holds(first, chunk) && node_holds(second, chunk));
    ck_assert_uint_eq(anchor_result->roster_version, roster->versionstamp);
}

SPREAD_TEST(a_write_goes_to_the_owners_and_its_bytes_travel_once) {
    struct anchor_result anchor_result;
    eventually(try_spread(&anchor_result) && !anchor_result.is_degraded);
    assert_holders(&anchor_result, WRITER, OTHER_OWNER);
    ck_assert_uint_ge(replicas_of(WRITER)->sent_bytes, ONE_CHUNK);

    ck_assert_int_eq(add_anchored(chunk, anchor_result.anchor_ts), TXN_COMMITTED);

    /* With nobody to stand in, all that is sent goes to the owner. */
    stop_node(STAND_IN);
    uint64_t sent_bytes = replicas_of(WRITER)->sent_bytes;
    pass_time(GRACE_MS);
    eventually(try_spread(&anchor_result));
    ck_assert_uint_eq(replicas_of(WRITER)->sent_bytes, sent_bytes);
    use_node(OTHER_OWNER);
    ck_assert_uint_eq(find_blob(chunk).written_at_ts, anchor_result.anchor_ts);
}

SPREAD_TEST(an_owner_that_lacks_a_counted_chunk_gets_its_bytes) {
    ck_assert_int_eq(add_anchored(chunk, anchor(chunk)), TXN_COMMITTED);
    struct anchor_result anchor_result;
    eventually(try_spread(&anchor_result) && !anchor_result.is_degraded);
    assert_holders(&anchor_result, WRITER, OTHER_OWNER);
}

SPREAD_TEST(a_write_with_an_owner_down_uses_a_stand_in) {
    stop_node(OTHER_OWNER);
    struct anchor_result anchor_result;
    eventually(try_spread(&anchor_result));
    assert_holders(&anchor_result, WRITER, STAND_IN);
    ck_assert(anchor_result.is_degraded);
    replica_write_finish(replicas_of(WRITER), &anchor_result);
    ck_assert_uint_eq(replicas_of(WRITER)->degraded_writes, 1);
}

/* It is up, so the writer learns this only from its answer. */
SPREAD_TEST(a_write_that_an_owner_refuses_uses_a_stand_in) {
    fill_disk_of(OTHER_OWNER);
    struct anchor_result anchor_result;
    eventually(try_spread(&anchor_result));
    assert_holders(&anchor_result, WRITER, STAND_IN);
    ck_assert(anchor_result.is_degraded && !node_holds(OTHER_OWNER, chunk));
}

SPREAD_TEST(a_write_with_too_few_holders_commits_nothing) {
    stop_node(OTHER_OWNER);
    stop_node(STAND_IN);
    assert_fails(try_put(name_of("key"), chunk.bytes, (struct conditions){0}), ERR_NO_QUORUM);
    assert_no_object("key");
    ck_assert_uint_eq(count_rows(FAMILY_COUNT), 0);
}

static void drain_other_owner(void) {
    struct roster *roster = read_roster();
    roster->members[OTHER_OWNER].state = MEMBER_DRAINING;
    write_roster(roster);
}

static bool try_put_across_a_drain(enum moment moment) {
    static bool is_planned;
    struct attempt *attempt = begin_put("key", chunk.bytes);
    if (!is_planned)
        interrupt_at(moment, 0, drain_other_owner);
    is_planned = true;
    return finish_put(attempt, chunk.bytes, (struct conditions){0});
}

/* While the writer anchors its own copy, and between its decision and the commit. */
static const enum moment drain_moments[] = {BEFORE_SYNC, AFTER_SNAPSHOT};

SPREAD_TEST_TIMES(a_write_anchors_again_if_the_roster_changed, G_N_ELEMENTS(drain_moments)) {
    /* Only a peer that seems down is a reason to try again: a stale anchor is the server's job. */
    eventually(try_put_across_a_drain(drain_moments[_i]) || problem.code != ERR_NO_QUORUM);
    assert_interrupted();
    assert_object("key", chunk.bytes);
    ck_assert(node_holds(WRITER, chunk));
    ck_assert_msg(node_holds(STAND_IN, chunk), "the commit rests on a node that is draining");
    ck_assert_uint_eq(read_count(&chunk.sha).count, 1);
}
