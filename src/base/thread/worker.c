#include "src/base/thread/worker.h"

#include <stdbool.h>

#include "src/base/clock.h"
#include "src/base/thread/thread.h"

enum {
    REST_MS = 50
};

struct worker {
    uint64_t interval_ms;
    void (*job)(void *context);
    void *context;
    GThread *thread;
    GMutex lock;
    GCond changed;
    bool woken;
    bool stopping;
};

/* Returns false once the worker must stop. */
static bool wait_for_turn(struct worker *worker, uint64_t longest_ms) {
    gint64 earliest_us = clock_deadline_us(REST_MS);
    gint64 latest_us = clock_deadline_us(longest_ms);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    while (!worker->stopping) {
        gint64 due_us = worker->woken ? earliest_us : latest_us;
        if (!g_cond_wait_until(&worker->changed, &worker->lock, due_us))
            break;
    }
    worker->woken = false;
    return !worker->stopping;
}

static void *run(void *data) {
    struct worker *worker = data;
    uint64_t delay_ms = MIN(worker->interval_ms, MINUTE_MS);
    while (wait_for_turn(worker, delay_ms)) {
        worker->job(worker->context);
        delay_ms = worker->interval_ms;
    }
    return NULL;
}

struct worker *worker_start(const char *name, uint64_t interval_ms, void (*job)(void *context),
                            void *context) {
    struct worker *worker = g_new0(struct worker, 1);
    worker->interval_ms = interval_ms;
    worker->job = job;
    worker->context = context;
    worker->thread = thread_start(name, run, worker);
    return worker;
}

static void raise_flag(struct worker *worker, bool *flag) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&worker->lock);
    if (!*flag)
        g_cond_signal(&worker->changed);
    *flag = true;
}

void worker_wake(struct worker *worker) {
    raise_flag(worker, &worker->woken);
}

void worker_stop(struct worker *worker) {
    if (!worker)
        return;
    raise_flag(worker, &worker->stopping);
    g_thread_join(worker->thread);
    g_free(worker);
}
