/* The memory budget of uploads. */
#include "src/base/clock.h"
#include "src/base/mem/budget.h"
#include "tests/unit/support/unit.h"

TEST(leases_shrink_before_any_is_refused) {
    static const size_t granted[] = {40, 10, 10, 10, 10, 10, 10};
    struct budget budget = {.limit = 100};
    struct lease leases[G_N_ELEMENTS(granted)];
    for (size_t i = 0; i < G_N_ELEMENTS(granted); i++) {
        assert_ok(budget_lease(&budget, 10, 40, &leases[i], &problem));
        ck_assert_uint_eq(leases[i].size, granted[i]);
    }
    struct lease refused = {0};
    assert_fails(budget_lease(&budget, 1, 1, &refused, &problem), ERR_SLOW_DOWN);
    lease_release(&refused);
    lease_release(&leases[0]);
    lease_release(&leases[0]);
    ck_assert_uint_eq(budget_used(&budget), 60);
}

TEST(what_can_never_fit_is_refused_without_a_wait) {
    struct budget budget = {.limit = 100, .patience_ms = DAY_MS};
    struct lease lease;
    assert_fails(budget_lease(&budget, 101, 101, &lease, &problem), ERR_SLOW_DOWN);
}

static void *release_lease(void *lease) {
    lease_release(lease);
    return NULL;
}

TEST(a_request_gets_the_room_that_another_frees) {
    struct budget budget = {.limit = 100, .patience_ms = DAY_MS};
    struct lease first;
    struct lease second;
    assert_ok(budget_lease(&budget, 100, 100, &first, &problem));
    GThread *thread = g_thread_new("release", release_lease, &first);
    assert_ok(budget_lease(&budget, 100, 100, &second, &problem));
    g_thread_join(thread);
    ck_assert_uint_eq(budget_used(&budget), 100);
}

TEST(leases_never_add_up_to_more_than_the_limit) {
    struct budget budget = {.limit = 1000};
    struct lease leases[16] = {0};
    size_t held = 0;
    for (int round = 0; round < 2000; round++) {
        struct lease *lease = &leases[any_below(G_N_ELEMENTS(leases))];
        held -= lease->budget ? lease->size : 0;
        lease_release(lease);
        size_t needed = any_below(200);
        bool granted = budget_lease(&budget, needed, needed + any_below(200), lease, &problem);
        ck_assert_int_eq(granted, held + needed <= budget.limit);
        held += granted ? lease->size : 0;
        ck_assert_uint_eq(budget_used(&budget), held);
        ck_assert_uint_le(held, budget.limit);
    }
}

static struct budget crowded = {.limit = 4 * MIB, .patience_ms = DAY_MS};

static void *lease_half(void *lease) {
    assert_ok(budget_lease(&crowded, 2 * MIB, 2 * MIB, lease, &problem));
    return NULL;
}

static GThread *queue_for_half(struct lease *lease, guint place) {
    GThread *thread = g_thread_new("lease", lease_half, lease);
    for (guint length = 0; length < place; clock_sleep(1)) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&crowded.lock);
        length = crowded.waiting.length;
    }
    return thread;
}

TEST(waiting_requests_are_served_in_turn_and_small_ones_pass) {
    struct lease leases[5];
    assert_ok(budget_lease(&crowded, MIB, MIB, &leases[0], &problem));
    lease_half(&leases[1]);
    GThread *first = queue_for_half(&leases[2], 1);
    GThread *second = queue_for_half(&leases[3], 2);
    assert_ok(budget_lease(&crowded, KIB, KIB, &leases[4], &problem));
    lease_release(&leases[1]);
    g_thread_join(first);
    ck_assert_uint_eq(budget_used(&crowded), 3 * MIB + KIB);
    lease_release(&leases[2]);
    g_thread_join(second);
}

TEST(spare_memory_is_a_quarter_of_the_budget) {
    struct budget budget = {.limit = 100};
    struct lease leases[2];
    ck_assert(budget_lease_spare(&budget, 25, &leases[0]));
    ck_assert(!budget_lease_spare(&budget, 1, &leases[1]));
}
