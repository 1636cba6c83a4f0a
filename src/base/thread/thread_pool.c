#include "src/base/thread/thread_pool.h"

#include "src/base/clock.h"
#include "src/base/thread/thread.h"

enum {
    IDLE_THREADS_MAX = 64,
    IDLE_MS_MAX = 15 * SECOND_MS,
};

struct runner {
    void (*job)(void *data); /* NULL while the thread is idle. */
    void *data;
    GList link;
    GCond has_job;
};

static GMutex lock;
static GQueue idle; /* The last used first. */

static bool await_job(struct runner *runner) {
    gint64 deadline_us = clock_deadline_us(IDLE_MS_MAX);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (idle.length >= IDLE_THREADS_MAX)
        return false;
    runner->job = NULL;
    g_queue_push_head_link(&idle, &runner->link);
    while (!runner->job && g_cond_wait_until(&runner->has_job, &lock, deadline_us))
        continue;
    if (!runner->job)
        g_queue_unlink(&idle, &runner->link);
    return runner->job != NULL;
}

static void *run_jobs(void *data) {
    g_autofree struct runner *runner = data;
    do
        runner->job(runner->data);
    while (await_job(runner));
    return NULL;
}

static bool give_to_idle_thread(void (*job)(void *data), void *data) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (idle.length == 0)
        return false;
    struct runner *runner = g_queue_pop_head_link(&idle)->data;
    runner->job = job;
    runner->data = data;
    g_cond_signal(&runner->has_job);
    return true;
}

bool thread_pool_run(void (*job)(void *data), void *data) {
    if (give_to_idle_thread(job, data))
        return true;
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){job, data, .link.data = runner};
    GThread *thread = thread_try_start("pool", run_jobs, runner);
    if (thread)
        g_thread_unref(thread);
    else
        g_free(runner);
    return thread != NULL;
}
