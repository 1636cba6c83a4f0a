/* clock.h reads this machine's wall clock and monotonic clock. The timestamps that collection's
 * safety depends on come from the replicated clock instead: see cluster_now.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "src/base/compiler.h"

static inline uint64_t clock_wall_ms(void) {
    return (uint64_t)g_get_real_time() / 1000;
}

static inline uint64_t clock_monotonic_ms(void) {
    return (uint64_t)g_get_monotonic_time() / 1000;
}

static inline void clock_sleep(uint64_t duration_ms) {
    g_usleep(duration_ms * 1000);
}

/* A deadline for g_cond_wait_until. */
static inline gint64 clock_deadline_us(uint64_t from_now_ms) {
    return g_get_monotonic_time() + (gint64)from_now_ms * 1000;
}
