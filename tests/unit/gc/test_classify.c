/* The pure decisions of collection: the count planner and the classifiers. */
#include "gc/pass/classify.h"
#include "keys/txn/refcount.h"
#include "tests/unit/support/unit.h"

/* Stored count records: a version, the count, and the timestamp of the queue entry. */
#define ABSENT NULL
#define UNREADABLE "02 00 00"

enum {
    FENCE_TS = 10,
    COMMIT_TS = 20,
};

static struct slice stored(const char *hex) {
    return hex ? from_hex(hex) : NO_SLICE;
}

static const struct {
    const char *why;
    const char *count;
    struct chunk_delta delta;
    struct count_plan want;
} plans[] = {
    {"an anchor at the fence counts", ABSENT, {2, FENCE_TS, 0, 0}, {.record = {2, 0}}},
    {"an anchor below it is refused", ABSENT, {1, 9, 0, 0}, {.verdict = TXN_STALE_ANCHOR}},
    {"also for a live chunk", "01 01 00", {1, 9, 0, 0}, {.verdict = TXN_STALE_ANCHOR}},
    {"a copy needs a record", ABSENT, {.copied = 1}, {.verdict = TXN_CHUNK_GONE}},
    {"a copy revives a queued chunk", "01 00 05", {.copied = 1}, {.record = {1, 0}, 5, 0}},
    {"a removal leaves the others", "01 02 00", {.removed = 1}, {.record = {1, 0}}},
    {"the last one queues", "01 01 00", {.removed = 1}, {.record = {0, COMMIT_TS}, 0, COMMIT_TS}},
    {"a swap nets out", "01 01 00", {1, FENCE_TS, 0, 1}, {.record = {1, 0}}},
    {"a queued chunk keeps its place", "01 00 05", {1, FENCE_TS, 0, 1}, {.record = {0, 5}}},
    {"no count is clamped", "01 01 00", {.removed = 2}, {.verdict = TXN_UNDERFLOW}},
    {"nor an absent one", ABSENT, {.removed = 1}, {.verdict = TXN_UNDERFLOW}},
    {"nor does it wrap", "01 ffffffffffffffffff01 00", {.copied = 1}, {.verdict = TXN_UNREADABLE}},
    {"an unreadable one is not zero", UNREADABLE, {1, FENCE_TS, 0, 0}, {.verdict = TXN_UNREADABLE}},
};

TEST_EACH(the_planner_keeps_count_and_queue_together, plans) {
    struct count_plan got =
        plan_count(stored(plans[_i].count), &plans[_i].delta, FENCE_TS, COMMIT_TS);
    struct count_plan want = plans[_i].want;
    ck_assert_msg(got.verdict == want.verdict && got.record.count == want.record.count &&
                      got.record.queued_ts == want.record.queued_ts &&
                      got.dequeue_ts == want.dequeue_ts && got.enqueue_ts == want.enqueue_ts,
                  "%s", plans[_i].why);
}

static const struct {
    const char *why;
    struct unlink_view view;
    bool want;
} unlinks[] = {
    {"a counted chunk stays", {.has_count_record = true, .fence_ts = 9}, false},
    {"an upload may still commit it", {.written_at_ts = 9, .fence_ts = 9}, false},
    {"nothing goes before the first fence", {.written_at_ts = 0, .fence_ts = 0}, false},
    {"every upload of it is now refused", {.written_at_ts = 8, .fence_ts = 9}, true},
};

TEST_EACH(an_unlink_needs_no_record_and_a_higher_fence, unlinks) {
    ck_assert_msg(gc_may_unlink(unlinks[_i].view) == unlinks[_i].want, "%s", unlinks[_i].why);
}

static const struct {
    const char *why;
    struct drop_view view;
    bool want;
} drops[] = {
    {"it is the only intact copy", {false, .fence_ts = 9, .written_at_ts = 8}, false},
    {"it may have been uploaded again", {true, .fence_ts = 9, .written_at_ts = 9}, false},
    {"there is no fence yet", {true, .fence_ts = 0, .written_at_ts = 0}, false},
    {"the stack has all that it was uploaded for", {true, .fence_ts = 9, .written_at_ts = 8}, true},
};

TEST_EACH(a_drop_needs_an_intact_stack_and_a_higher_fence, drops) {
    ck_assert_msg(gc_may_drop_copy(drops[_i].view) == drops[_i].want, "%s", drops[_i].why);
}

static const struct {
    const char *why;
    struct extent_view view;
    bool want;
} extents[] = {
    {"it was replaced, or never committed", {.has_row = false}, false},
    {"the row names this node", {true, .is_wanted = true, .has_stand_in = true}, true},
    {"this node stands in for an owner", {true, .is_wanted = true}, true},
    {"an owner may still fetch it from here", {.has_row = true}, true},
    {"the owners hold it without this node", {true, .has_stand_in = true}, false},
};

TEST_EACH(an_extent_is_needed_by_its_holders_and_while_it_lacks_an_owner, extents) {
    ck_assert_msg(gc_needs_extent(extents[_i].view) == extents[_i].want, "%s", extents[_i].why);
}

static const char *as_text(struct case_labels labels) {
    return arena_printf(&scratch, "%s %s", labels.verdict, labels.reason);
}

/* Of an entry queued at 5. */
static const struct {
    const char *count;
    const char *want;
} sweeps[] = {
    {"01 00 05", "reclaim unreferenced"},
    {UNREADABLE, "skip record_unreadable"},
    {"", "skip record_unreadable"},
    {"01 01 00", "drop_queue_entry_only referenced_again"},
    {"01 01 06", "drop_queue_entry_only referenced_again"},
    {"01 00 06", "drop_queue_entry_only superseded_entry"},
    {"01 00 00", "drop_queue_entry_only record_not_queued"},
    {ABSENT, "drop_queue_entry_only record_not_queued"},
    {"01 01 05", "clear_stale_queue_metadata referenced_again"},
};

TEST_EACH(a_queue_entry_gets_its_verdict_and_apply_agrees, sweeps) {
    enum sweep_case found = classify_sweep(5, stored(sweeps[_i].count));
    ck_assert_str_eq(as_text(sweep_labels[found]), sweeps[_i].want);
    ck_assert_int_eq(plan_allows_reclaim(stored(sweeps[_i].count), 5), found == SWEEP_RECLAIM);
}

/* With the boundary at 5. */
static const struct {
    uint64_t written_at_ts;
    const char *count;
    bool has_queue_entry;
    const char *want;
} orphans[] = {
    {4, ABSENT, false, "reclaim no_reference_record"},
    {5, ABSENT, false, "keep within_grace"},
    {4, "01 01 00", false, "keep referenced"},
    {4, "01 00 03", true, "keep queue_owns_it"},
    {4, "01 00 03", false, "requeue sweeper_crashed"},
    {4, "01 00 00", false, "requeue sweeper_crashed"},
    {4, UNREADABLE, false, "keep record_unreadable"},
};

TEST_EACH(a_blob_gets_its_verdict, orphans) {
    struct orphan_view view = {orphans[_i].written_at_ts, 5, stored(orphans[_i].count),
                               orphans[_i].has_queue_entry};
    ck_assert_str_eq(as_text(orphan_labels[classify_orphan(view)]), orphans[_i].want);
}

TEST(only_a_stale_staging_attempt_is_abandoned) {
    struct marker staging = {MARKER_STAGING, 4};
    ck_assert(gc_is_abandoned(&staging, 5));
    ck_assert(!gc_is_abandoned(&staging, 4));
    ck_assert(!gc_is_abandoned(&(struct marker){MARKER_PRUNING, 4}, 5));
}
