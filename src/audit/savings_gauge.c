#include "src/audit/savings_gauge.h"

#include "src/base/clock.h"
#include "src/base/thread/worker.h"
#include "src/chunk/chunker.h"

enum {
    SMALL_VERSIONS_MAX = 2000,
    SMALL_GIB_MAX = 2,
    REST_FACTOR = 100,
};

struct savings_gauge {
    const struct replicas *replicas;
    struct worker *worker;
    atomic_bool is_wanted;
    atomic_bool stopping;
    uint64_t due_at_ms; /* Only the worker thread uses this. */
    GMutex lock;        /* Guards `last`. */
    struct savings last;
};

/* After a failure the last measurement stands. `talus admin status` shows the cause. */
static void measure(struct savings_gauge *gauge) {
    struct chunk_usage usage;
    struct error ignored;
    if (!chunk_usage_measure(gauge->replicas, CHUNK_USAGE_EXACT_MAX, &gauge->stopping, &usage,
                             &ignored))
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gauge->lock);
    gauge->last = usage.savings;
}

static void measure_if_due(void *context) {
    struct savings_gauge *gauge = context;
    uint64_t began_ms = clock_monotonic_ms();
    if (began_ms < gauge->due_at_ms || !atomic_exchange(&gauge->is_wanted, false))
        return;
    measure(gauge);
    gauge->due_at_ms = began_ms + REST_FACTOR * (clock_monotonic_ms() - began_ms);
}

struct savings_gauge *savings_gauge_start(const struct replicas *replicas) {
    struct savings_gauge *gauge = g_new0(struct savings_gauge, 1);
    gauge->replicas = replicas;
    gauge->worker = worker_start("savings", MINUTE_MS, measure_if_due, gauge);
    return gauge;
}

void savings_gauge_stop(struct savings_gauge *gauge) {
    if (!gauge)
        return;
    gauge->stopping = true;
    worker_stop(gauge->worker);
    g_free(gauge);
}

struct savings savings_gauge_read(struct savings_gauge *gauge, const struct usage *usage) {
    if (usage->objects + usage->versions <= SMALL_VERSIONS_MAX &&
        usage->bytes <= SMALL_GIB_MAX * GIB &&
        replicas_count_chunks(gauge->replicas) <= SMALL_GIB_MAX * GIB / CHUNK_NORMAL) {
        measure(gauge);
    } else {
        gauge->is_wanted = true;
        worker_wake(gauge->worker);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gauge->lock);
    return gauge->last;
}
