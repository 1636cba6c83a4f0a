/* When a task of replication is due. */
#include "src/replication/queue/task.h"
#include "tests/unit/support/unit.h"

#define NOW_MS (100 * DAY_MS)

/* clang-format off */
static const struct {
    const char *why;
    struct task_record task;
    uint64_t retry_ms;
    enum task_turn want;
} cases[] = {
    {"a new task is due",                   {.failures = 0},                                                0,          TASK_DUE},
    {"a passing failure holds its key",     {.failures = 1, .failed_ms = NOW_MS - 999},                     0,          TASK_WAITS},
    {"the first rest is a second",          {.failures = 1, .failed_ms = NOW_MS - 1000},                    0,          TASK_DUE},
    {"a refusal lets later versions by",    {.failures = 1, .failed_ms = NOW_MS, .is_refused = true},       0,          TASK_PASSED},
    {"so do many passing failures",         {.failures = TASK_PATIENCE, .failed_ms = NOW_MS},               0,          TASK_PASSED},
    {"no rest is longer than an hour",      {.failures = 999, .failed_ms = NOW_MS - TASK_BACK_OFF_MS_MAX},  0,          TASK_DUE},
    {"a retry recalls an earlier failure",  {.failures = 9, .failed_ms = NOW_MS - 2},                       NOW_MS - 1, TASK_DUE},
    {"but not a later one",                 {.failures = 9, .failed_ms = NOW_MS},                           NOW_MS - 1, TASK_PASSED},
    {"a retry in the future ends no rest",  {.failures = 9, .failed_ms = NOW_MS},                           2 * NOW_MS, TASK_PASSED},
    {"a failure in the future is ignored",  {.failures = 9, .failed_ms = 2 * NOW_MS},                       0,          TASK_DUE},
};
/* clang-format on */

TEST_EACH(a_task_rests_after_a_failure, cases) {
    ck_assert_msg(task_turn(&cases[_i].task, cases[_i].retry_ms, NOW_MS) == cases[_i].want, "%s",
                  cases[_i].why);
}
