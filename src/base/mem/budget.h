/* budget.h: the memory that request bodies may hold at once.
 * Invariants: A lease is either idle or working. An idle one is for bytes that wait for a client;
 *             nobody waits for one, and together they get half of the budget at most. A working one
 *             ends whatever any client does. So no client can make another wait.
 * Threads:    Any. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

struct budget {
    size_t limit;
    uint64_t patience_ms; /* How long a request waits in a queue that does not move. */
    const struct disk_reserve *reserve; /* Where spools go that get no memory. May be NULL. */
    size_t used;
    size_t idle; /* Part of `used`. */
    GMutex lock;
    GQueue spools;   /* Kept by spool.c. */
    GQueue waiting;  /* They are served in turn. */
    uint64_t grants; /* To those that waited. */
};

struct lease {
    struct budget *budget;
    size_t size;
    bool is_idle;
};

/* Grants `wanted` while over half of the budget would stay free, and else `needed`, so that
 * many uploads shrink their batches before any is refused with ERR_SLOW_DOWN. */
MUST_USE bool budget_lease(struct budget *budget, size_t needed, size_t wanted, struct lease *out,
                           struct error *err);
/* Turns an idle or zeroed lease into a working one of at least `size`. It waits for no more than
 * half of the budget, which idle leases always leave. A failure leaves the lease as it was. */
MUST_USE bool budget_lease_more(struct budget *budget, size_t size, struct lease *lease,
                                struct error *err);
bool budget_lease_idle(struct budget *budget, size_t size, struct lease *out);
/* For memory that only saves time: granted while three quarters would stay free. */
bool budget_lease_spare(struct budget *budget, size_t size, struct lease *out);
/* Accepts a zeroed lease. */
void lease_release(struct lease *lease);
size_t budget_used(struct budget *budget);
/* Whether half is free, and half of what idle leases may have. */
bool budget_has_room(struct budget *budget);
/* Whether three quarters are free. */
bool budget_is_plentiful(struct budget *budget);
