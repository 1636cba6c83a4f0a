/* Jobs that share a run. */
#include <stdatomic.h>

#include "src/base/clock.h"
#include "src/base/thread/group_commit.h"
#include "tests/unit/support/unit.h"

enum {
    WAITERS = 7
};

static struct group_commit group_commit;
static struct group_rules rules;
static atomic_bool first_may_end;
static atomic_size_t runs;
static size_t group_sizes[WAITERS + 1];

static void run(void *context G_GNUC_UNUSED, void *const *jobs, size_t count) {
    size_t position = runs++;
    group_sizes[position] = count;
    while (position == 0 && !first_may_end)
        clock_sleep(1);
    for (size_t i = 0; i < count; i++)
        ++*(int *)jobs[i];
}

/* Returns how often its job ran. */
static void *submit(void *data G_GNUC_UNUSED) {
    int times_run = 0;
    group_commit_run(&group_commit, &rules, NULL, &times_run, 10);
    return GSIZE_TO_POINTER(times_run);
}

static GThread *start_first(uint64_t patience_ms) {
    rules = (struct group_rules){run, .leaders_max = 1, .weight_max = 35, patience_ms};
    GThread *thread = g_thread_new("first", submit, NULL);
    while (runs == 0)
        clock_sleep(1);
    return thread;
}

static size_t count_waiting(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&group_commit.lock);
    return group_commit.waiting.length;
}

TEST(jobs_that_come_during_a_run_share_the_next_up_to_its_weight) {
    GThread *threads[WAITERS + 1] = {start_first(0)};
    for (size_t i = 1; i <= WAITERS; i++)
        threads[i] = g_thread_new("waiter", submit, NULL);
    while (count_waiting() < WAITERS)
        clock_sleep(1);
    first_may_end = true;
    for (size_t i = 0; i <= WAITERS; i++)
        ck_assert_uint_eq(GPOINTER_TO_SIZE(g_thread_join(threads[i])), 1);
    static const size_t wanted[WAITERS + 1] = {1, 3, 3, 1};
    ck_assert_mem_eq(group_sizes, wanted, sizeof wanted);
    ck_assert_uint_eq(group_commit.leaders, 0);
}

TEST(a_job_out_of_patience_passes_a_run_that_hangs) {
    GThread *first = start_first(1);
    ck_assert_uint_eq(GPOINTER_TO_SIZE(submit(NULL)), 1);
    first_may_end = true;
    ck_assert_uint_eq(GPOINTER_TO_SIZE(g_thread_join(first)), 1);
    ck_assert_uint_eq(group_commit.leaders, 0);
}
