#include "src/admin/reports/replication_report.h"

#include "src/admin/reports/fields.h"
#include "src/replication/queue/survey.h"
#include "src/replication/replicator.h"

enum figure {
    FIGURE_BUCKETS,
    FIGURE_PENDING,
    FIGURE_FAILED,
    FIGURE_LAG,
    FIGURE_HELD,
    FIGURE_BACKFILLING,
    FIGURES
};

/* clang-format off */
static const struct {
    const char *field;
    const char *metric;
    const char *help;
} figures[FIGURES] = {
    [FIGURE_BUCKETS]     = {"buckets",     "talus_replication_buckets",             "Buckets that replicate to the remote."},
    [FIGURE_PENDING]     = {"pending",     "talus_replication_pending_versions",    "Versions that wait to be sent."},
    [FIGURE_FAILED]      = {"failed",      "talus_replication_failed_versions",     "Versions that have failed, and are tried again."},
    [FIGURE_LAG]         = {"lag_seconds", "talus_replication_lag_seconds",         "How long the oldest pending version has waited."},
    [FIGURE_HELD]        = {"held",        "talus_replication_held_buckets",        "Buckets with a destination that takes nothing."},
    [FIGURE_BACKFILLING] = {"backfilling", "talus_replication_backfilling_buckets", "Buckets whose older versions are not all queued yet."},
};
/* clang-format on */

struct reading {
    struct arena arena;
    GArray *remotes;
    GArray *buckets; /* Of struct bucket_survey. */
};

static void reading_release(struct reading *reading) {
    g_array_unref(reading->remotes);
    g_array_unref(reading->buckets);
    arena_release(&reading->arena);
}
#define AUTO_READING AUTO(reading_release) struct reading

static bool take_reading(const struct objects *objects, struct reading *out, struct error *err) {
    out->remotes = g_array_new(FALSE, FALSE, sizeof(struct remote));
    out->buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket_survey));
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    return remote_list(snapshot, &out->arena, out->remotes, err) &&
           survey_buckets(snapshot, objects_date_ms(objects), &out->arena, out->buckets, err);
}

struct remote_sum {
    struct slice name;
    uint64_t values[FIGURES];
    bool is_partial;
    struct slice trouble; /* Of the first bucket that has any. */
};

static struct remote_sum sum_up(const struct reading *reading, size_t position) {
    const struct remote *remote = &g_array_index(reading->remotes, struct remote, position);
    struct remote_sum sum = {.name = remote->name};
    for (size_t i = 0; i < reading->buckets->len; i++) {
        const struct bucket_survey *bucket =
            &g_array_index(reading->buckets, struct bucket_survey, i);
        const struct replication_state *state = &bucket->use.state;
        if (state->remote_serial != remote->record.serial)
            continue;
        sum.values[FIGURE_BUCKETS]++;
        sum.values[FIGURE_PENDING] += bucket->queue.pending;
        sum.values[FIGURE_FAILED] += bucket->queue.failed;
        sum.values[FIGURE_LAG] = MAX(sum.values[FIGURE_LAG], bucket->queue.lag_ms / SECOND_MS);
        sum.values[FIGURE_HELD] += state->trouble.len > 0;
        sum.values[FIGURE_BACKFILLING] += state->is_backfilling;
        sum.is_partial |= bucket->queue.is_partial;
        sum.trouble = sum.trouble.len ? sum.trouble : state->trouble;
    }
    return sum;
}

static void add_remarks(json_t *row, bool is_partial, struct slice trouble) {
    json_object_set_new(row, "counted_all", json_boolean(!is_partial));
    json_object_set_new(row, "trouble", json_text(trouble));
}

bool replication_report_add(const struct node_parts *node, json_t *report, struct error *err) {
    AUTO_READING reading = {0};
    if (!take_reading(node->objects, &reading, err))
        return false;
    json_auto_t *rows = json_array();
    for (size_t i = 0; i < reading.remotes->len; i++) {
        struct remote_sum sum = sum_up(&reading, i);
        if (!sum.values[FIGURE_BUCKETS])
            continue;
        json_t *row = json_pack("{so}", "remote", json_text(sum.name));
        for (enum figure figure = 0; figure < FIGURES; figure++)
            set_number(row, figures[figure].field, sum.values[figure]);
        add_remarks(row, sum.is_partial, sum.trouble);
        json_array_append_new(rows, row);
    }
    if (json_array_size(rows))
        json_object_set(report, "replication", rows);
    return true;
}

static struct slice remote_name(const struct reading *reading, uint64_t serial) {
    for (size_t i = 0; i < reading->remotes->len; i++)
        if (g_array_index(reading->remotes, struct remote, i).record.serial == serial)
            return g_array_index(reading->remotes, struct remote, i).name;
    return NO_SLICE;
}

bool replication_report_buckets(const struct node_parts *node, json_t **out, struct error *err) {
    AUTO_READING reading = {0};
    if (!take_reading(node->objects, &reading, err))
        return false;
    *out = json_array();
    for (size_t i = 0; i < reading.buckets->len; i++) {
        const struct bucket_survey *bucket =
            &g_array_index(reading.buckets, struct bucket_survey, i);
        const struct replication_state *state = &bucket->use.state;
        json_t *row = json_pack("{so so}", "bucket", json_text(bucket->use.bucket), "remote",
                                json_text(remote_name(&reading, state->remote_serial)));
        set_number(row, "pending", bucket->queue.pending);
        set_number(row, "failed", bucket->queue.failed);
        set_number(row, "lag_seconds", bucket->queue.lag_ms / SECOND_MS);
        json_object_set_new(row, "backfilling", json_boolean(state->is_backfilling));
        add_remarks(row, bucket->queue.is_partial, state->trouble);
        json_array_append_new(*out, row);
    }
    return true;
}

bool replication_report_metrics(const struct node_parts *node, GString *out, struct error *err) {
    AUTO_READING reading = {0};
    if (!take_reading(node->objects, &reading, err))
        return false;
    struct remote_sum *sums = arena_new(&reading.arena, struct remote_sum, reading.remotes->len);
    for (size_t i = 0; i < reading.remotes->len; i++)
        sums[i] = sum_up(&reading, i);
    for (enum figure figure = 0; figure < FIGURES; figure++) {
        metrics_family(out, figures[figure].metric, "gauge", figures[figure].help);
        /* A remote's name has only characters that a label can hold. */
        for (size_t i = 0; i < reading.remotes->len; i++)
            metrics_sample(out, figures[figure].metric, sums[i].values[figure], "remote=\"%.*s\"",
                           SLICE_ARGS(sums[i].name));
    }
    const struct replication_counters *counters = replicator_counters(node->replicator);
    metrics_counter(out, "talus_replication_sent_versions_total",
                    "Copies that this node has made or brought up to date.",
                    counters->sent_versions);
    metrics_counter(out, "talus_replication_sent_bytes_total",
                    "Bytes of their bodies, as they crossed the wire.", counters->sent_bytes);
    metrics_counter(out, "talus_replication_failures_total", "Tries at a version that failed.",
                    counters->failures);
    return true;
}
