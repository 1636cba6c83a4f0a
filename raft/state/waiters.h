/* waiters.h lets a thread sleep until this node applies a change to any of a given set of rows.
 * Reads of channels, KV watches and webhook senders wait with it.
 *
 * Invariants: A thread that calls waiter_begin before it reads the rows misses no change. Wakeups
 * may be spurious.
 *
 * Threads: Any thread may wait. A waiter belongs to one thread, but any thread may wake it. */
#pragma once

#include "raft/state/overlay.h"

struct waiters;

struct waiters *waiters_new(void);
/* No waiter may be left. */
void waiters_free(struct waiters *waiters);
struct row_watcher waiters_watcher(struct waiters *waiters);
/* Makes every wait give up, now and later. */
void waiters_interrupt(struct waiters *waiters);

/* A zeroed waiter has not begun. Once begun, it must not move in memory. */
struct waiter {
    struct waiters *waiters;
    const struct slice *keys;
    size_t count;
    GCond woken;
    bool is_woken;
};

/* The keys must outlive the waiter. */
void waiter_begin(struct waiter *waiter, struct waiters *waiters, const struct slice *keys,
                  size_t count);
void waiter_end(struct waiter *waiter);
#define AUTO_WAITER AUTO(waiter_end) struct waiter

enum wait_end {
    WAIT_WOKEN, /* It was woken since waiter_begin, or since the last wait. */
    WAIT_TIMED_OUT,
    WAIT_INTERRUPTED,
};

enum wait_end waiter_wait(struct waiter *waiter, gint64 deadline_us);
void waiter_wake(struct waiter *waiter);
