/* wakeup.h: waits on a semaphore that signals do not cut short. Unlike a condition, a semaphore
 * wakes one thread without a lock that all would then queue for. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <semaphore.h>
#include <stdbool.h>

static inline void wakeup_await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

/* False if the monotonic clock got there first. */
static inline bool wakeup_await_until(sem_t *semaphore, gint64 deadline_us) {
    struct timespec deadline = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}
