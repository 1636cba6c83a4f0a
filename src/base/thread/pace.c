#include "src/base/thread/pace.h"

#include "src/base/clock.h"

enum {
    NAP_US = 50 * 1000,
    /* A longer step has mostly waited, perhaps for another that was resting. */
    STEP_US_MAX = 500 * 1000,
};

static _Thread_local struct pace {
    unsigned percent;
    pace_judge *must_yield; /* NULL outside a pace. */
    void *context;
    gint64 rested_at_us;
} pace;

void pace_begin(unsigned percent, pace_judge *must_yield, void *context) {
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
    for (; owed_us > 0 && pace.must_yield(pace.context); owed_us -= NAP_US)
        g_usleep((gulong)MIN(owed_us, NAP_US));
    pace.rested_at_us = g_get_monotonic_time();
}
