/* budget.h: the memory that request bodies may hold at once.
 * Threads: Any. */
#pragma once

#include "src/base/error.h"
#include "src/base/slice.h"

struct budget {
    size_t limit;
    uint64_t patience_ms; /* How long a request waits in a queue that does not move. */
    size_t used;
    GMutex lock;
    GQueue waiting;  /* They are served in turn. */
    uint64_t grants; /* To those that waited. */
};

struct lease {
    struct budget *budget;
    size_t size;
};

/* Grants `wanted` while over half of the budget would stay free, and else `needed`, so that
 * many uploads shrink their batches before any is refused with ERR_SLOW_DOWN. */
MUST_USE bool budget_lease(struct budget *budget, size_t needed, size_t wanted, struct lease *out,
                           struct error *err);
/* For memory that only saves time: granted while three quarters would stay free. */
bool budget_lease_spare(struct budget *budget, size_t size, struct lease *out);
/* Accepts a zeroed lease. */
void lease_release(struct lease *lease);
size_t budget_used(struct budget *budget);
