#include "src/base/budget.h"

#include "src/base/clock.h"

bool budget_lease(struct budget *budget, size_t needed, size_t wanted, struct lease *out,
                  struct error *err) {
    gint64 deadline_us = clock_deadline_us(budget->patience_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    while (budget->used + needed > budget->limit)
        if (needed > budget->limit ||
            !g_cond_wait_until(&budget->freed, &budget->lock, deadline_us))
            return error_explain(err, ERR_SLOW_DOWN,
                                 "The memory for uploads is in use. Send fewer at once.");
    size_t size = budget->used + wanted <= budget->limit / 2 ? wanted : needed;
    budget->used += size;
    *out = (struct lease){budget, size};
    return true;
}

void lease_release(struct lease *lease) {
    struct budget *budget = g_steal_pointer(&lease->budget);
    if (!budget)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    budget->used -= lease->size;
    g_cond_broadcast(&budget->freed);
}

size_t budget_used(struct budget *budget) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    return budget->used;
}
