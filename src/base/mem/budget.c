#include "src/base/mem/budget.h"

#include "src/base/clock.h"
#include "src/base/thread/wakeup.h"

enum {
    /* A request of up to this size need not wait behind larger ones. */
    SMALL_BYTES = 64 * KIB,
    /* While the queue moves, a request waits up to this many times patience_ms. */
    WAIT_ROUNDS_MAX = 6,
};

struct waiter {
    GList link;
    size_t needed;
    bool is_granted;
    sem_t granted;
};

static void grant_waiting_locked(struct budget *budget) {
    for (struct waiter *next; (next = g_queue_peek_head(&budget->waiting)) &&
                              budget->used + next->needed <= budget->limit;) {
        g_queue_unlink(&budget->waiting, &next->link);
        budget->used += next->needed;
        budget->grants++;
        next->is_granted = true;
        sem_post(&next->granted);
    }
}

/* Releases the lock while it waits. Returns false if the wait timed out. */
static bool await_grant_locked(struct budget *budget, size_t needed) {
    struct waiter waiter = {.link.data = &waiter, .needed = needed};
    sem_init(&waiter.granted, 0, 0);
    g_queue_push_tail_link(&budget->waiting, &waiter.link);
    bool has_moved = true;
    for (int round = 0; round < WAIT_ROUNDS_MAX && has_moved && !waiter.is_granted; round++) {
        uint64_t grants = budget->grants;
        g_mutex_unlock(&budget->lock);
        wakeup_await_until(&waiter.granted, clock_deadline_us(budget->patience_ms));
        g_mutex_lock(&budget->lock);
        has_moved = budget->grants != grants;
    }
    if (!waiter.is_granted) {
        g_queue_unlink(&budget->waiting, &waiter.link);
        grant_waiting_locked(budget);
    }
    sem_destroy(&waiter.granted);
    return waiter.is_granted;
}

bool budget_lease(struct budget *budget, size_t needed, size_t wanted, struct lease *out,
                  struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    bool is_next = budget->waiting.length == 0 || needed <= SMALL_BYTES;
    size_t size = needed;
    if (is_next && budget->used + needed <= budget->limit) {
        size = budget->used + wanted <= budget->limit / 2 ? wanted : needed;
        budget->used += size;
    } else if (needed > budget->limit || !await_grant_locked(budget, needed)) {
        return error_explain(err, ERR_SLOW_DOWN,
                             "The memory for uploads is in use. Send fewer at once.");
    }
    *out = (struct lease){budget, size, .is_idle = false};
    return true;
}

bool budget_lease_more(struct budget *budget, size_t size, struct lease *lease, struct error *err) {
    size_t lacking = MIN(size - MIN(lease->size, size), budget->limit / 2);
    struct lease more;
    if (!budget_lease(budget, lacking, lacking, &more, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    budget->idle -= lease->size;
    *lease = (struct lease){budget, lease->size + more.size, .is_idle = false};
    return true;
}

bool budget_lease_idle(struct budget *budget, size_t size, struct lease *out) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    if (budget->idle + size > budget->limit / 2 || budget->used + size > budget->limit)
        return false;
    budget->used += size;
    budget->idle += size;
    *out = (struct lease){budget, size, .is_idle = true};
    return true;
}

bool budget_lease_spare(struct budget *budget, size_t size, struct lease *out) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    if (budget->waiting.length || budget->used + size > budget->limit / 4)
        return false;
    budget->used += size;
    *out = (struct lease){budget, size, .is_idle = false};
    return true;
}

void lease_release(struct lease *lease) {
    struct budget *budget = g_steal_pointer(&lease->budget);
    if (!budget)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    budget->used -= lease->size;
    budget->idle -= lease->is_idle ? lease->size : 0;
    *lease = (struct lease){0};
    grant_waiting_locked(budget);
}

size_t budget_used(struct budget *budget) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    return budget->used;
}

bool budget_has_room(struct budget *budget) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    return budget->used < budget->limit / 2 && budget->idle < budget->limit / 4;
}

bool budget_is_plentiful(struct budget *budget) {
    return budget_used(budget) <= budget->limit / 4;
}
