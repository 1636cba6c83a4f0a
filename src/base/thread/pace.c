#include "src/base/thread/pace.h"

#include "src/base/clock.h"

enum {
    SLEEP_US_MAX = 50 * 1000,
    /* A step counts for at most this long. A longer step has mostly waited, perhaps for another
     * thread that was resting. */
    STEP_US_MAX = 500 * 1000,
};

static _Thread_local struct pace {
    unsigned percent;
    pace_yield_fn *must_yield; /* NULL outside a pace. */
    void *context;
    gint64 rested_at_us;
} pace;

void pace_begin(unsigned percent, pace_yield_fn *must_yield, void *context) {
    pace = (struct pace){percent, must_yield, context, g_get_monotonic_time()};
}

void pace_end(void) {
    pace.must_yield = NULL;
}

void pace_rest(void) {
    if (!pace.must_yield)
        return;
    gint64 worked_us = MIN(g_get_monotonic_time() - pace.rested_at_us, STEP_US_MAX);
    gint64 owed_us = worked_us * (100 - pace.percent) / pace.percent;
    for (; owed_us > 0 && pace.must_yield(pace.context); owed_us -= SLEEP_US_MAX)
        g_usleep((gulong)MIN(owed_us, SLEEP_US_MAX));
    pace.rested_at_us = g_get_monotonic_time();
}
