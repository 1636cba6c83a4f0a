/* wakeup.h waits on a semaphore, and resumes the wait when a signal interrupts it. Unlike a
 * condition variable, a semaphore wakes a thread without a lock that all woken threads would then
 * queue for.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <errno.h>
#include <glib.h>
#include <semaphore.h>
#include <stdbool.h>

static inline void wakeup_await(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Returns false if the monotonic clock reaches the deadline first. */
static inline bool wakeup_await_until(sem_t *semaphore, gint64 deadline_us) {
    struct timespec deadline = {deadline_us / G_USEC_PER_SEC, deadline_us % G_USEC_PER_SEC * 1000};
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}
