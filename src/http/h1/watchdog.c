#include "src/http/h1/watchdog.h"

#include <sys/socket.h>

#include "src/base/clock.h"

static void cut_late_clients(void *context) {
    struct watchdog *watchdog = context;
    uint64_t now_ms = clock_monotonic_ms();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watchdog->lock);
    for (const GList *link = watchdog->watches.head; link; link = link->next) {
        const struct watch *watch = link->data;
        uint64_t deadline_ms = watch->deadline_ms;
        if (deadline_ms && deadline_ms < now_ms)
            shutdown(watch->fd, SHUT_RDWR);
    }
}

void watchdog_start(struct watchdog *watchdog, uint64_t timeout_ms) {
    *watchdog = (struct watchdog){.timeout_ms = timeout_ms};
    watchdog->worker = worker_start("watchdog", SECOND_MS, cut_late_clients, watchdog);
}

void watchdog_stop(struct watchdog *watchdog) {
    worker_stop(watchdog->worker);
}

void watch_begin(struct watch *watch, struct watchdog *watchdog, int fd) {
    *watch = (struct watch){.watchdog = watchdog, .link.data = watch, .fd = fd};
    watch_restart(watch);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watchdog->lock);
    g_queue_push_tail_link(&watchdog->watches, &watch->link);
}

void watch_end(struct watch *watch) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watch->watchdog->lock);
    g_queue_unlink(&watch->watchdog->watches, &watch->link);
}

void watch_restart(struct watch *watch) {
    watch->deadline_ms = clock_monotonic_ms() + watch->watchdog->timeout_ms;
}

void watch_pause(struct watch *watch) {
    uint64_t deadline_ms = watch->deadline_ms;
    watch->left_ms = deadline_ms - MIN(clock_monotonic_ms(), deadline_ms);
    watch->deadline_ms = 0;
}

void watch_resume(struct watch *watch, size_t received_bytes) {
    uint64_t earned_ms = received_bytes * SECOND_MS / BODY_BYTES_PER_SECOND_MIN;
    watch->deadline_ms =
        clock_monotonic_ms() + MIN(watch->left_ms + earned_ms, watch->watchdog->timeout_ms);
}
