#include "src/admin/reports/timeline.h"

#include "src/admin/reports/fields.h"
#include "src/base/clock.h"
#include "src/base/thread/worker.h"

enum {
    INTERVAL_MS = 5 * SECOND_MS,
    READINGS_MAX = HOUR_MS / INTERVAL_MS,
};

struct moment {
    uint64_t unix_ms;
    struct request_metrics_totals totals;
    uint64_t queue_depth;
};

struct timeline {
    const struct request_metrics *request_metrics;
    struct cluster *cluster;
    struct worker *worker;
    GMutex lock; /* Guards the fields below. */
    uint64_t taken;
    struct moment moments[READINGS_MAX];
};

static struct moment read_moment(const struct timeline *timeline) {
    return (struct moment){clock_wall_ms(), request_metrics_totals(timeline->request_metrics),
                           cluster_progress(timeline->cluster).queue_depth};
}

static void keep_moment(void *context) {
    struct timeline *timeline = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timeline->lock);
    timeline->moments[timeline->taken++ % READINGS_MAX] = read_moment(timeline);
}

struct timeline *timeline_start(const struct request_metrics *request_metrics,
                                struct cluster *cluster) {
    struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->request_metrics = request_metrics;
    timeline->cluster = cluster;
    keep_moment(timeline);
    timeline->worker = worker_start("timeline", INTERVAL_MS, keep_moment, timeline);
    return timeline;
}

void timeline_stop(struct timeline *timeline) {
    if (!timeline)
        return;
    worker_stop(timeline->worker);
    g_free(timeline);
}

static json_t *describe_moment(struct moment moment) {
    json_t *row = json_object();
    set_number(row, "unix_ms", moment.unix_ms);
    set_number(row, "requests", moment.totals.requests);
    set_number(row, "failures", moment.totals.failures);
    set_number(row, "received_bytes", moment.totals.received_bytes);
    set_number(row, "sent_bytes", moment.totals.sent_bytes);
    set_number(row, "queue_depth", moment.queue_depth);
    return row;
}

json_t *timeline_describe(struct timeline *timeline) {
    json_t *rows = json_array();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&timeline->lock);
    for (uint64_t i = timeline->taken - MIN(timeline->taken, READINGS_MAX); i < timeline->taken;
         i++)
        json_array_append_new(rows, describe_moment(timeline->moments[i % READINGS_MAX]));
    json_array_append_new(rows, describe_moment(read_moment(timeline)));
    return rows;
}
