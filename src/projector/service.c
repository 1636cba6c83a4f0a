#include "src/projector/service.h"

#include "keys/schema/hlc.h"
#include "src/apps/message/database.h"
#include "src/apps/message/retention.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/object/pause.h"
#include "src/projector/log_consumer.h"
#include "src/projector/processors.h"
#include "src/projector/webhook_sender.h"
#include "src/trail/send.h"
#include "src/trail/trim.h"

enum {
    FLUSH_INTERVAL_MS = 250,
    CHANNEL_INTERVAL_MS = 500,
    EXPIRY_INTERVAL_MS = 200,
    TRAIL_INTERVAL_MS = 500,
    RETRY_MS = 2 * SECOND_MS,
};

struct projectors {
    const struct objects *objects;
    atomic_bool stopping;
    struct worker *consumer;
    struct worker *trimmer;
    struct worker *expirer;
    struct worker *trail_keeper;
    struct worker *dispatcher;
    GPtrArray *senders;   /* Owned by the dispatcher's thread. */
    uint64_t retry_at_ms; /* Owned by the consumer's thread. */
    counter_t failures[PROCESSORS];
    counter_t retention_failures;
    struct webhook_sender_counters webhooks;
};

struct projectors *projectors_new(const struct objects *objects) {
    struct projectors *projectors = g_new0(struct projectors, 1);
    projectors->objects = objects;
    projectors->senders = g_ptr_array_new_with_free_func((GDestroyNotify)webhook_sender_free);
    return projectors;
}

/* Runs one step of each asynchronous projector, and trims the log. A projector that fails does not
 * hold up the others. */
static bool consume_once(struct projectors *projectors, bool *has_more, struct error *err) {
    struct cluster *cluster = projectors->objects->cluster;
    bool succeeded = true;
    for (enum processor_id id = 0; id < PROCESSORS; id++) {
        bool is_behind = false;
        if (processors[id].kind == PROCESSOR_ASYNC &&
            !log_consumer_step(projectors->objects, &processors[id], &is_behind, err)) {
            projectors->failures[id]++;
            succeeded = false;
        }
        *has_more |= is_behind;
    }
    bool has_more_to_trim = false;
    succeeded &= log_consumer_trim(cluster, processors, PROCESSORS, &has_more_to_trim, err);
    *has_more |= has_more_to_trim;
    return succeeded;
}

static bool consume_all(struct projectors *projectors, struct error *err) {
    for (bool has_more = true; has_more && !projectors->stopping;) {
        has_more = false;
        if (!consume_once(projectors, &has_more, err))
            return false;
    }
    return true;
}

static bool should_run(struct projectors *projectors) {
    return !projectors->stopping && cluster_is_leader(projectors->objects->cluster);
}

static void consume_job(void *context) {
    struct projectors *projectors = context;
    struct error err;
    if (!should_run(projectors) || clock_monotonic_ms() < projectors->retry_at_ms ||
        consume_all(projectors, &err))
        return;
    projectors->retry_at_ms = clock_monotonic_ms() + RETRY_MS;
    if (should_run(projectors))
        log_error("%s", err.cause);
}

typedef bool step_fn(const struct objects *objects, bool *has_more, struct error *err);

static void run_steps(struct projectors *projectors, step_fn *step, const char *what) {
    struct error err;
    for (bool has_more = true; has_more && should_run(projectors);) {
        if (step(projectors->objects, &has_more, &err))
            continue;
        projectors->retention_failures++;
        if (should_run(projectors))
            log_error("%s: %s", what, err.cause);
        return;
    }
}

static void trim_job(void *projectors) {
    run_steps(projectors, retention_step, "trim a channel");
}

static void expire_job(void *projectors) {
    run_steps(projectors, database_step, "do what is due in a database");
}

/* Trimming goes on while sending fails, as far as the entries have been sent. */
static bool keep_trail_step(const struct objects *objects, bool *has_more, struct error *err) {
    bool has_more_to_send = false;
    struct error send_failure;
    bool is_sent = trail_send_step(objects, &has_more_to_send, &send_failure);
    if (!trail_trim_step(objects, has_more, err))
        return false;
    *has_more |= has_more_to_send;
    if (!is_sent)
        *err = send_failure;
    return is_sent;
}

static void trail_job(void *projectors) {
    run_steps(projectors, keep_trail_step, "send or trim the audit trail");
}

static bool has_sender(const struct projectors *projectors, const struct channel *channel) {
    for (size_t i = 0; i < projectors->senders->len; i++)
        if (webhook_sender_serves(projectors->senders->pdata[i], channel))
            return true;
    return false;
}

static void dispatch_job(void *context) {
    struct projectors *projectors = context;
    for (guint i = projectors->senders->len; i-- > 0;)
        if (webhook_sender_has_ended(projectors->senders->pdata[i]))
            g_ptr_array_remove_index_fast(projectors->senders, i);
    if (!should_run(projectors))
        return;
    struct cluster *cluster = projectors->objects->cluster;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    struct channel *channels;
    size_t count;
    struct error err;
    bool is_paused;
    if (!pause_read(snapshot, &is_paused, &err) ||
        !channel_list(snapshot, &arena, &channels, &count, &err)) {
        log_error("look for webhooks: %s", err.cause);
        return;
    }
    if (is_paused)
        return;
    for (size_t i = 0; i < count; i++)
        if (channels[i].record.webhook_url.len && !has_sender(projectors, &channels[i]))
            g_ptr_array_add(
                projectors->senders,
                webhook_sender_start(projectors->objects, &channels[i], &projectors->webhooks));
}

void projectors_start(struct projectors *projectors) {
    projectors->consumer = worker_start("project", FLUSH_INTERVAL_MS, consume_job, projectors);
    projectors->trimmer = worker_start("retain", CHANNEL_INTERVAL_MS, trim_job, projectors);
    projectors->expirer = worker_start("expire", EXPIRY_INTERVAL_MS, expire_job, projectors);
    projectors->trail_keeper = worker_start("audit", TRAIL_INTERVAL_MS, trail_job, projectors);
    projectors->dispatcher =
        worker_start("dispatch", CHANNEL_INTERVAL_MS, dispatch_job, projectors);
}

void projectors_interrupt(struct projectors *projectors) {
    if (!projectors)
        return;
    projectors->stopping = true;
    worker_stop(g_steal_pointer(&projectors->dispatcher));
    for (size_t i = 0; i < projectors->senders->len; i++)
        webhook_sender_interrupt(projectors->senders->pdata[i]);
}

void projectors_free(struct projectors *projectors) {
    if (!projectors)
        return;
    projectors_interrupt(projectors);
    worker_stop(projectors->consumer);
    worker_stop(projectors->trimmer);
    worker_stop(projectors->expirer);
    worker_stop(projectors->trail_keeper);
    g_ptr_array_unref(projectors->senders);
    g_free(projectors);
}

static void write_by_projector(GString *out, const char *name, const char *type, const char *help,
                               const uint64_t values[PROCESSORS]) {
    metrics_family(out, name, type, help);
    for (enum processor_id id = 0; id < PROCESSORS; id++)
        if (processors[id].kind == PROCESSOR_ASYNC)
            metrics_sample(out, name, values[id], "projector=\"%s\"", processors[id].name);
}

static bool write_lags(struct projectors *projectors, struct snapshot *snapshot, GString *out,
                       struct error *err) {
    uint64_t now_ms = hlc_to_ms(cluster_now(projectors->objects->cluster));
    uint64_t changes[PROCESSORS] = {0};
    uint64_t seconds[PROCESSORS] = {0};
    uint64_t failures[PROCESSORS] = {0};
    struct lag lag = {0};
    for (enum processor_id id = 0; id < PROCESSORS; id++) {
        if (processors[id].kind != PROCESSOR_ASYNC)
            continue;
        if (!log_consumer_read_lag(snapshot, &processors[id], &lag, err))
            return false;
        changes[id] = lag.changes;
        seconds[id] = lag.changes ? (now_ms - MIN(lag.oldest_ms, now_ms)) / SECOND_MS : 0;
        failures[id] = projectors->failures[id];
    }
    write_by_projector(out, "talus_projector_lag_changes", "gauge",
                       "Changes that a projector has not taken in.", changes);
    write_by_projector(out, "talus_projector_lag_seconds", "gauge",
                       "How long the oldest of them has waited.", seconds);
    write_by_projector(out, "talus_projector_failures_total", "counter",
                       "Commits that failed, and are tried again.", failures);
    metrics_gauge(out, "talus_change_log_entries", "Changes that are not trimmed yet.",
                  lag.kept_changes);
    return true;
}

bool projectors_write_metrics(struct projectors *projectors, GString *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(projectors->objects->cluster);
    metrics_counter(out, "talus_channel_retention_failures_total",
                    "Passes that failed to remove old messages, expired keys or audit entries.",
                    projectors->retention_failures);
    metrics_counter(out, "talus_webhook_deliveries_total",
                    "Messages that a webhook has taken from this node.",
                    projectors->webhooks.deliveries);
    metrics_counter(out, "talus_webhook_failures_total",
                    "Deliveries that failed, and are tried again.", projectors->webhooks.failures);
    return write_lags(projectors, snapshot, out, err);
}
