/* When lifecycle rules may act on the clock. */
#include "src/object/lifecycle/clock_guard.h"
#include "tests/unit/support/node.h"

static bool allows_at(struct clock_guard *guard, uint64_t wall_ms, uint64_t monotonic_ms) {
    set_wall_clock(wall_ms);
    assert_ok(clock_guard_update(guard, monotonic_ms, &problem));
    return clock_guard_allows(guard);
}

NODE_TEST(an_outage_of_a_week_delays_nothing) {
    struct clock_guard guard = {&node.objects, 0, 0};
    for (uint64_t week = 0; week < 3; week++)
        ck_assert(allows_at(&guard, START_MS + week * CLOCK_JUMP_MAX_MS, 1));
}

NODE_TEST(a_jump_is_believed_once_it_has_lasted) {
    struct clock_guard guard = {&node.objects, 0, 0};
    uint64_t ahead_ms = START_MS + CLOCK_JUMP_MAX_MS + 1;
    ck_assert(allows_at(&guard, START_MS, 1));
    ck_assert(!allows_at(&guard, ahead_ms, 1));
    ck_assert(!allows_at(&guard, ahead_ms, CLOCK_JUMP_WAIT_MS));
    ck_assert(allows_at(&guard, ahead_ms, CLOCK_JUMP_WAIT_MS + 1));
}

NODE_TEST(a_clock_that_is_put_right_is_doubted_afresh_at_its_next_jump) {
    struct clock_guard guard = {&node.objects, 0, 0};
    uint64_t ahead_ms = START_MS + 400 * DAY_MS;
    ck_assert(allows_at(&guard, START_MS, 1));
    ck_assert(!allows_at(&guard, ahead_ms, 1));
    ck_assert(allows_at(&guard, START_MS, 2));
    ck_assert(!allows_at(&guard, ahead_ms, 2 * CLOCK_JUMP_WAIT_MS));

    assert_ok(clock_guard_trust(&guard, &problem));
    ck_assert(clock_guard_allows(&guard));
    ck_assert(allows_at(&guard, START_MS, 2 * CLOCK_JUMP_WAIT_MS));
    ck_assert(!allows_at(&guard, ahead_ms, 2 * CLOCK_JUMP_WAIT_MS));
}
