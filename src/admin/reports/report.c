#include "src/admin/reports/report.h"

#include "gc/delays.h"
#include "src/admin/reports/channel_report.h"
#include "src/admin/reports/cluster_report.h"
#include "src/admin/reports/disk_report.h"
#include "src/admin/reports/drive_report.h"
#include "src/admin/reports/fields.h"
#include "src/admin/reports/import_report.h"
#include "src/admin/reports/pause_report.h"
#include "src/admin/reports/protection_report.h"
#include "src/admin/reports/quota_report.h"
#include "src/admin/reports/repack_report.h"
#include "src/admin/reports/replication_report.h"
#include "src/admin/reports/trail_report.h"
#include "src/base/clock.h"
#include "src/base/date.h"
#include "src/base/io/file.h"
#include "src/base/version.h"
#include "src/iam/users/user_rows.h"
#include "src/sealing/key_report.h"

struct reading {
    struct usage usage;
    uint64_t users;
    struct chunk_stats chunk_stats;
    struct disk_reserve_reading reserve;
    struct gc_status gc;
};

static bool take_reading(const struct node_parts *node, struct reading *out, struct error *err) {
    out->chunk_stats = chunk_store_stats(node->objects->replicas->chunk_store);
    out->chunk_stats.chunks = replicas_count_chunks(node->objects->replicas);
    out->chunk_stats.stored_bytes = replicas_stored_bytes(node->objects->replicas);
    out->chunk_stats.corrupt_reads += node->objects->replicas->extents->corrupt_reads;
    out->chunk_stats.deduplicated_bytes += node->objects->replicas->reused_bytes;
    return bucket_total_usage(node->objects, &out->usage, err) &&
           user_count(node->objects, &out->users, err) &&
           disk_reserve_measure_fullest(node->objects->replicas->reserve, &out->reserve, err) &&
           gc_read_status(node->gc, &out->gc, err);
}

static void write_storage(GString *out, const struct objects *objects,
                          const struct reading *reading) {
    metrics_gauge(out, "talus_users", "Users, without root.", reading->users);
    metrics_gauge(out, "talus_buckets", "Buckets.", reading->usage.buckets);
    metrics_gauge(out, "talus_objects", "Objects in all buckets.", reading->usage.objects);
    metrics_gauge(out, "talus_noncurrent_versions", "Older versions and delete markers.",
                  reading->usage.versions);
    metrics_gauge(out, "talus_logical_bytes", "The sum of all versions' sizes.",
                  reading->usage.bytes);
    metrics_gauge(out, "talus_chunks", "Chunks on this node's disk.", reading->chunk_stats.chunks);
    metrics_gauge(out, "talus_stored_bytes", "What those chunks take, after compression.",
                  reading->chunk_stats.stored_bytes);
    metrics_counter(out, "talus_deduplicated_bytes_total",
                    "Uploaded bytes that were stored already.",
                    reading->chunk_stats.deduplicated_bytes);
    metrics_counter(out, "talus_corrupt_reads_total", "Reads of a damaged or missing chunk.",
                    reading->chunk_stats.corrupt_reads + objects->replicas->missing_reads);
    metrics_gauge(out, "talus_disk_free_bytes",
                  "Free space on the data folder's fullest file system.",
                  reading->reserve.disk.free_bytes);
    metrics_gauge(out, "talus_disk_size_bytes", "The size of that file system.",
                  reading->reserve.disk.total_bytes);
    metrics_gauge(out, "talus_disk_reserve_bytes", "The free space below which writes are refused.",
                  reading->reserve.reserve_bytes);
    metrics_gauge(out, "talus_upload_memory_bytes", "Memory that request bodies hold.",
                  budget_used(objects->budget));
}

static void write_cases(GString *out, const char *name, const char *help,
                        const struct case_labels *labels, const counter_t *counts, size_t count) {
    metrics_family(out, name, "counter", help);
    for (size_t i = 0; i < count; i++)
        metrics_sample(out, name, counts[i], "verdict=\"%s\",reason=\"%s\"", labels[i].verdict,
                       labels[i].reason);
}

static void write_by_pass(GString *out, const char *name, const char *type, const char *help,
                          const uint64_t values[GC_PASSES], uint64_t divisor) {
    metrics_family(out, name, type, help);
    for (enum gc_pass pass = 0; pass < GC_PASSES; pass++)
        metrics_sample(out, name, values[pass] / divisor, "pass=\"%s\"", gc_pass_names[pass]);
}

static void write_gc_counters(GString *out, const struct gc_counters *counters,
                              const struct chunk_stats *chunk_stats) {
    write_cases(out, "talus_gc_sweep_outcomes_total", "Queue entries that the sweeper judged.",
                sweep_labels, counters->sweep, SWEEP_CASES);
    write_cases(out, "talus_gc_orphan_outcomes_total", "Chunks that the orphan scan judged.",
                orphan_labels, counters->orphan, ORPHAN_CASES);
    metrics_counter(out, "talus_gc_lost_races_total", "Verdicts that a write overtook.",
                    counters->lost_races);
    metrics_counter(out, "talus_gc_reclaimed_chunks_total", "Chunks unlinked from this node.",
                    counters->unlinked_chunks);
    metrics_counter(out, "talus_gc_reclaimed_bytes_total", "The stored size of those chunks.",
                    counters->unlinked_bytes);
    metrics_counter(out, "talus_gc_returned_bytes_total", "Pack space given to the file system.",
                    chunk_stats->returned_bytes);
    metrics_counter(out, "talus_gc_moved_bytes_total", "Live bytes moved out of sparse packs.",
                    chunk_stats->moved_bytes);
    metrics_counter(out, "talus_gc_released_references_total",
                    "References that the releaser removed.", counters->released_references);
    metrics_counter(out, "talus_gc_abandoned_uploads_total",
                    "Uploads that a crash cut short and the releaser gave up.",
                    counters->abandoned_attempts);
}

static void write_gc_status(GString *out, const struct gc_status *status) {
    metrics_gauge(out, "talus_gc_queue_depth", "Unreferenced chunks that wait for a sweep.",
                  status->queue_depth);
    metrics_gauge(out, "talus_gc_queue_oldest_age_seconds", "How long the oldest has waited.",
                  status->oldest_age_ms / SECOND_MS);
    metrics_gauge(out, "talus_gc_staging_uploads", "Uploads with references but no object yet.",
                  status->staging_attempts);
    metrics_gauge(out, "talus_gc_pending_releases", "Dead objects and parts still to be released.",
                  status->pending_releases);
    metrics_gauge(out, "talus_gc_pending_buckets", "Deleted buckets still to be cleared.",
                  status->pending_buckets);
    metrics_gauge(out, "talus_gc_backup_holds", "Backups that keep sweeps from newer garbage.",
                  status->backup_holds);
    write_by_pass(out, "talus_gc_last_success_timestamp_seconds", "gauge",
                  "When a pass last succeeded; 0 if none has since the start.",
                  status->last_success_ms, SECOND_MS);
    write_by_pass(out, "talus_gc_failures_total", "counter", "Passes that failed.",
                  status->failures, 1);
}

bool report_metrics(const struct node_parts *node, GString *out, struct error *err) {
    struct reading reading;
    if (!take_reading(node, &reading, err))
        return false;
    write_storage(out, node->objects, &reading);
    write_gc_counters(out, &gc_collector(node->gc)->counters, &reading.chunk_stats);
    write_gc_status(out, &reading.gc);
    metrics_gauge(out, "talus_gc_grace_seconds", "How long an unreferenced chunk is kept.",
                  gc_collector(node->gc)->grace_ms / SECOND_MS);
    scrub_write_metrics(node->scrub, out);
    lifecycle_write_metrics(node->lifecycle, out);
    cluster_report_metrics(node, out);
    protection_report_metrics(node, out);
    drive_report_metrics(node, out);
    request_metrics_write(node->request_metrics, out);
    kv_write_metrics(node->kv, out);
    certificate_write_metrics(node->certificate, out);
    return repack_report_metrics(node, &reading.usage, out, err) &&
           quota_report_metrics(node->objects->cluster, out, err) &&
           import_report_metrics(node->objects, out, err) &&
           pause_report_metrics(node->objects->cluster, out, err) &&
           key_report_metrics(node->objects, out, err) &&
           replication_report_metrics(node, out, err) &&
           projectors_write_metrics(node->projectors, out, err) &&
           trail_report_metrics(node->objects->cluster, out, err) &&
           channel_report_metrics(node->objects, out, err);
}

static json_t *describe_gc(const struct collector *collector, const struct gc_status *status) {
    json_t *gc = json_object();
    set_number(gc, "grace_seconds", collector->grace_ms / SECOND_MS);
    set_number(gc, "queue_depth", status->queue_depth);
    set_number(gc, "queue_oldest_age_seconds", status->oldest_age_ms / SECOND_MS);
    set_number(gc, "staging_uploads", status->staging_attempts);
    set_number(gc, "pending_releases", status->pending_releases);
    set_number(gc, "pending_buckets", status->pending_buckets);
    set_number(gc, "backup_holds", status->backup_holds);
    set_number(gc, "reclaimed_chunks", collector->counters.unlinked_chunks);
    set_number(gc, "reclaimed_bytes", collector->counters.unlinked_bytes);
    uint64_t failures = 0;
    for (enum gc_pass pass = 0; pass < GC_PASSES; pass++) {
        g_autofree char *name = g_strconcat("last_", gc_pass_names[pass], NULL);
        json_object_set_new(gc, name, json_date(status->last_success_ms[pass]));
        failures = MAX(failures, status->failures_in_a_row[pass]);
    }
    set_number(gc, "failures_in_a_row", failures);
    return gc;
}

bool report_status(const struct node_parts *node, json_t **out, struct error *err) {
    struct reading reading;
    if (!take_reading(node, &reading, err))
        return false;
    json_auto_t *status = json_object();
    protection_report_add(node, status);
    drive_report_add_troubles(node, status);
    json_object_set_new(status, "version", json_string(TALUS_VERSION));
    json_object_set_new(status, "node_id", json_id(cluster_node_id(node->objects->cluster)));
    json_t *repack;
    if (!pause_report_add(node->objects->cluster, status, err) ||
        !key_report_add(node->objects, status, err) || !replication_report_add(node, status, err) ||
        !import_report_add(node->objects, status, err) || !repack_report_node(node, &repack, err))
        return false;
    set_number(status, "format", cluster_format(node->objects->cluster));
    set_number(status, "users", reading.users);
    set_number(status, "buckets", reading.usage.buckets);
    set_number(status, "objects", reading.usage.objects);
    set_number(status, "logical_bytes", reading.usage.bytes);
    set_number(status, "chunks", reading.chunk_stats.chunks);
    set_number(status, "stored_bytes", reading.chunk_stats.stored_bytes);
    set_number(status, "disk_free_bytes", reading.reserve.disk.free_bytes);
    set_number(status, "disk_reserve_bytes", reading.reserve.reserve_bytes);
    drive_report_add_room(node, status);
    json_object_set_new(status, "disk", disk_report(node));
    json_object_set_new(status, "repack", repack);
    json_object_set_new(status, "gc", describe_gc(gc_collector(node->gc), &reading.gc));
    *out = json_incref(status);
    return true;
}

static bool add_delays(struct gc *gc, json_t *report, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) delays = g_array_new(FALSE, FALSE, sizeof(struct delay));
    if (!delays_list(gc_collector(gc), &arena, delays, err))
        return false;
    json_t *rows = json_array();
    for (size_t i = 0; i < delays->len; i++) {
        const struct delay *delay = &g_array_index(delays, struct delay, i);
        json_t *node = delay->node_id ? json_id(delay->node_id) : json_null();
        json_array_append_new(rows,
                              json_pack("{ss so so so? so?}", "kind", delay_names[delay->kind],
                                        "since", json_date(delay->since_ms), "node", node, "bucket",
                                        json_text(delay->bucket), "key", json_text(delay->key)));
    }
    json_object_set_new(report, "held_back_by", rows);
    return true;
}

bool report_gc(const struct node_parts *node, json_t **out, struct error *err) {
    struct gc_status status;
    if (!gc_read_status(node->gc, &status, err))
        return false;
    json_auto_t *report = describe_gc(gc_collector(node->gc), &status);
    if (!add_delays(node->gc, report, err))
        return false;
    *out = json_incref(report);
    return true;
}
