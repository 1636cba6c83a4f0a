/* budget.h limits the memory that request bodies may hold at once. A caller takes a lease on a
 * number of bytes before it allocates them.
 *
 * Invariants: A lease is either idle or working. An idle lease covers bytes that wait for a client.
 * It is granted at once or not at all, and all idle leases together get at most half of the budget.
 * A working lease ends whatever any client does. No client can therefore make another wait.
 *
 * Threads: Any thread may take and release leases. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

struct budget {
    size_t limit;
    uint64_t patience_ms; /* How long a request waits in a queue that does not move. */
    /* The disk that spools move to when they get no memory. May be NULL. */
    const struct disk_reserve *reserve;
    size_t used;
    size_t idle; /* Part of `used`. */
    GMutex lock;
    GQueue spools;   /* The spools that could move to disk. Maintained by spool.c. */
    GQueue waiting;  /* Requests for a lease, served in order of arrival. */
    uint64_t grants; /* Counts grants to waiters, so they can see the queue move. */
};

struct lease {
    struct budget *budget;
    size_t size;
    bool is_idle;
};

/* Grants `wanted` bytes if half of the budget would stay free, and otherwise `needed`, for which it
 * may wait. Many concurrent uploads thus shrink their batches before any is refused with
 * ERR_SLOW_DOWN. */
MUST_USE bool budget_lease(struct budget *budget, size_t needed, size_t wanted, struct lease *out,
                           struct error *err);
/* Turns an idle or zeroed lease into a working one of at least `size`. It waits for no more than
 * half of the budget, which idle leases always leave. A failure leaves the lease as it was. */
MUST_USE bool budget_lease_more(struct budget *budget, size_t size, struct lease *lease,
                                struct error *err);
/* Never waits. Returns false if the bytes are not available. */
bool budget_lease_idle(struct budget *budget, size_t size, struct lease *out);
/* Leases memory that only saves time, without waiting. It is granted only if three quarters of the
 * budget would stay free. */
bool budget_lease_spare(struct budget *budget, size_t size, struct lease *out);
/* Accepts a zeroed lease. */
void lease_release(struct lease *lease);
size_t budget_used(struct budget *budget);
/* Whether over half of the budget is free, and idle leases hold under half of their share. */
bool budget_has_room(struct budget *budget);
/* Whether three quarters of the budget are free. */
bool budget_is_plentiful(struct budget *budget);
