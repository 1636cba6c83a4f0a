#include "src/base/thread/thread.h"

#include "src/base/clock.h"
#include "src/base/log.h"

#define ADVICE "Raise TasksMax in the unit, the container's limit of processes, or 'ulimit -u'"

enum {
    WARNING_INTERVAL_MS = 10 * SECOND_MS
};

GThread *thread_start(const char *name, GThreadFunc run, void *data) {
    g_autoptr(GError) failure = NULL;
    GThread *thread = g_thread_try_new(name, run, data, &failure);
    if (!thread)
        log_fatal("cannot start the thread '%s': %s. " ADVICE, name, failure->message);
    return thread;
}

GThread *thread_try_start(const char *name, GThreadFunc run, void *data) {
    static _Atomic uint64_t quiet_until_ms;
    g_autoptr(GError) failure = NULL;
    GThread *thread = g_thread_try_new(name, run, data, &failure);
    if (!thread && clock_monotonic_ms() >= quiet_until_ms) {
        quiet_until_ms = clock_monotonic_ms() + WARNING_INTERVAL_MS;
        log_warning("no thread for '%s': %s. " ADVICE, name, failure->message);
    }
    return thread;
}
