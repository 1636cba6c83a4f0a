/* waiters.h: lets threads sleep until this node applies a change to one of some rows.
 * Invariants: A waiter that begins before it reads misses no change. It may be woken in vain.
 * Threads:    Any. A waiter belongs to one thread, but any may wake it. */
#pragma once

#include "raft/state/overlay.h"

struct waiters;

struct waiters *waiters_new(void);
/* No waiter may be left. */
void waiters_free(struct waiters *waiters);
struct row_watcher waiters_watcher(struct waiters *waiters);
/* Makes every wait give up, now and later. */
void waiters_interrupt(struct waiters *waiters);

/* Zeroed, it has not begun. It must not move. */
struct waiter {
    struct waiters *waiters;
    const struct slice *keys;
    size_t count;
    GCond woken;
    bool is_woken;
};

/* The keys must outlive it. */
void waiter_begin(struct waiter *waiter, struct waiters *waiters, const struct slice *keys,
                  size_t count);
void waiter_end(struct waiter *waiter);
#define AUTO_WAITER AUTO(waiter_end) struct waiter

enum wait_end {
    WAIT_WOKEN, /* Since it began, or since the last wait. */
    WAIT_TIMED_OUT,
    WAIT_INTERRUPTED,
};

enum wait_end waiter_wait(struct waiter *waiter, gint64 deadline_us);
void waiter_wake(struct waiter *waiter);
