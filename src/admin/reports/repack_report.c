#include "src/admin/reports/repack_report.h"

#include "src/admin/reports/fields.h"
#include "src/base/random.h"
#include "src/repack/rewrite.h"

/* What the replicated state says, and this node's own status. */
struct reading {
    struct backlog_size waiting;
    uint64_t dead_bytes;
    struct repack_status own;
};

static bool take_reading(const struct node_parts *node, struct reading *out, struct error *err) {
    struct cluster *cluster = node->objects->cluster;
    return backlog_measure_size(cluster, &out->waiting, err) &&
           rewrite_measure_waste(cluster, &out->dead_bytes, err) &&
           repack_ask(node->repack, cluster_node_id(cluster), 0, &out->own, err);
}

static json_t *describe(const struct reading *reading, const struct repack_status *status) {
    json_t *report = json_pack("{sb}", "running", status->state != REPACK_IDLE);
    set_number(report, "waiting_versions", reading->waiting.versions);
    set_number(report, "waiting_bytes", reading->waiting.bytes);
    set_number(report, "examined_bytes", status->examined_bytes);
    set_number(report, "written_bytes", status->written_bytes);
    set_number(report, "extents", status->extents);
    set_number(report, "extent_bytes", status->extent_bytes);
    set_number(report, "dead_bytes", reading->dead_bytes);
    return report;
}

bool repack_report_node(const struct node_parts *node, json_t **out, struct error *err) {
    struct reading reading;
    if (!take_reading(node, &reading, err))
        return false;
    *out = describe(&reading, &reading.own);
    return true;
}

static json_t *describe_member(uint64_t id, const struct repack_status *status, bool is_up) {
    json_t *row = json_pack("{so ss}", "id", json_id(id), "state",
                            is_up ? repack_state_names[status->state] : "down");
    set_number(row, "job_bytes", status->job_bytes);
    set_number(row, "job_percent", status->job_percent);
    set_number(row, "extent_bytes", status->extent_bytes);
    json_object_set_new(row, "last_run", json_date(status->last_run_ms));
    json_object_set_new(row, "held_back", json_boolean(status->is_held_back));
    json_object_set_new(row, "run_failure",
                        status->run_failure[0] ? json_path(status->run_failure) : json_null());
    return row;
}

static void add_up(struct repack_status *sum, const struct repack_status *status) {
    sum->state = MAX(sum->state, status->state);
    sum->examined_bytes += status->examined_bytes;
    sum->written_bytes += status->written_bytes;
    sum->extents += status->extents;
    sum->extent_bytes += status->extent_bytes;
}

bool repack_report_cluster(const struct node_parts *node, bool begins_run, json_t **out,
                           struct error *err) {
    AUTO_ROSTER roster = cluster_roster(node->objects->cluster);
    json_auto_t *rows = json_array();
    struct repack_status sum = {0};
    uint64_t run_id = begins_run ? random_id() : 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct repack_status status;
        struct error ignored;
        bool is_up = repack_ask(node->repack, roster->members[i].id, run_id, &status, &ignored);
        if (!is_up)
            status = (struct repack_status){0};
        add_up(&sum, &status);
        json_array_append_new(rows, describe_member(roster->members[i].id, &status, is_up));
    }
    struct reading reading;
    if (!take_reading(node, &reading, err))
        return false;
    *out = describe(&reading, &sum);
    json_object_set(*out, "nodes", rows);
    return true;
}

static void write_savings(GString *out, struct savings savings) {
    static const char name[] = "talus_saved_bytes";
    metrics_family(out, name, "gauge", "What one copy of all versions would take more without it.");
    metrics_sample(out, name, savings.deduplication_bytes, "by=\"deduplication\"");
    metrics_sample(out, name, savings.similarity_bytes, "by=\"similarity\"");
    metrics_sample(out, name, savings.compression_bytes, "by=\"compression\"");
}

bool repack_report_metrics(const struct node_parts *node, const struct usage *usage, GString *out,
                           struct error *err) {
    struct reading reading;
    if (!take_reading(node, &reading, err))
        return false;
    write_savings(out, savings_gauge_read(node->savings, usage));
    metrics_gauge(out, "talus_repack_waiting_versions", "Versions that repack has yet to examine.",
                  reading.waiting.versions);
    metrics_gauge(out, "talus_repack_waiting_bytes", "The size of those versions.",
                  reading.waiting.bytes);
    metrics_counter(out, "talus_repack_examined_bytes_total",
                    "Bytes of versions that this node has examined.", reading.own.examined_bytes);
    metrics_counter(out, "talus_repack_written_bytes_total",
                    "Bytes of the extents that this node has made.", reading.own.written_bytes);
    metrics_counter(out, "talus_repack_rewritten_bytes_total",
                    "Of those, the bytes that replaced older extents.",
                    reading.own.rewritten_bytes);
    metrics_counter(out, "talus_repack_failures_total", "Rounds and runs of repack that failed.",
                    reading.own.failures);
    metrics_gauge(out, "talus_extents", "Shards of extents on this node's drives.",
                  reading.own.extents);
    metrics_gauge(out, "talus_extent_bytes", "What those shards take.", reading.own.extent_bytes);
    metrics_gauge(out, "talus_extent_dead_bytes",
                  "Roughly what is dead in one copy of all extents.", reading.dead_bytes);
    return true;
}
