/* replication.c serves the commands that let a bucket use a remote, and those that show and retry
 * what replication has yet to send. */
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/admin/reports/replication_report.h"
#include "src/object/version/head.h"
#include "src/replication/queue/allowance.h"
#include "src/replication/queue/settings.h"
#include "src/replication/queue/task.h"

enum {
    LISTED_FAILURES_MAX = 1000
};

static bool set_allowance(const struct admin_call *call, bool is_allowed, struct error *err) {
    const char *remote;
    const char *bucket;
    const char *destination;
    if (!call_unpack(call, err, "{ss ss ss}", "name", &remote, "bucket", &bucket, "destination",
                     &destination))
        return false;
    const struct objects *objects = call->node->objects;
    struct allowance allowance = {slice_of(remote), slice_of(bucket), slice_of(destination)};
    bool is_done =
        allowance_set(objects, allowance, is_allowed, err) &&
        (replication_retry(objects, allowance.bucket, err) || err->code == ERR_NO_REPLICATION);
    return call_log(call, is_done, err, "%s the bucket '%s' to replicate to '%s' at '%s'",
                    is_allowed ? "allow" : "forbid", bucket, destination, remote) &&
           call_reply(call, json_pack("{ss ss ss sb}", "remote", remote, "bucket", bucket,
                                      "destination", destination, "allowed", is_allowed));
}

bool admin_allow_remote(const struct admin_call *call, struct error *err) {
    return set_allowance(call, true, err);
}

bool admin_disallow_remote(const struct admin_call *call, struct error *err) {
    return set_allowance(call, false, err);
}

bool admin_replication_status(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    g_autoptr(GArray) allowances = g_array_new(FALSE, FALSE, sizeof(struct allowance));
    json_t *buckets;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !allowance_list(snapshot, &call->exchange->request.arena, allowances, err) ||
        !replication_report_buckets(call->node, &buckets, err))
        return false;
    json_t *allowed = json_array();
    for (size_t i = 0; i < allowances->len; i++) {
        const struct allowance *row = &g_array_index(allowances, struct allowance, i);
        json_array_append_new(allowed, json_pack("{so so so}", "remote", json_text(row->remote),
                                                 "bucket", json_text(row->bucket), "destination",
                                                 json_text(row->destination)));
    }
    return call_reply(call, json_pack("{so so}", "buckets", buckets, "allowed", allowed));
}

static bool add_failure(struct snapshot *snapshot, const struct bucket *bucket,
                        const struct queued_task *task, json_t *rows, struct error *err) {
    AUTO_ARENA arena = {0};
    struct head version;
    if (!head_find_place(snapshot, bucket, task->key, task->place, &arena, &version, err))
        return false;
    struct version_id id =
        version.versionstamp == VERSIONSTAMP_ABSENT ? task->place : version.manifest.version;
    json_t *row =
        json_pack("{so? ss}", "key", json_text(task->key), "version_id", version_id_text(id).text);
    set_number(row, "tries", task->record.failures);
    json_object_set_new(row, "last_try", json_date(task->record.failed_ms));
    json_object_set_new(row, "reason", json_text(task->record.reason));
    json_array_append_new(rows, row);
    return true;
}

bool admin_replication_failures(const struct admin_call *call, struct error *err) {
    struct arena *arena = &call->exchange->request.arena;
    struct slice prefix = call->name;
    struct slice name = slice_split(&prefix, '/');
    g_autoptr(snapshot_t) snapshot = NULL;
    struct replicated_bucket source;
    if (!cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !replication_read(snapshot, name, arena, &source, err))
        return false;
    struct slice tasks = replication_key(arena, source.bucket.scope, REPLICATION_TASK);
    g_autoptr(scan_t) scan = task_scan(snapshot, scope_object_prefix(arena, tasks, prefix), arena);
    json_auto_t *rows = json_array();
    bool has_more = false;
    while (!has_more) {
        AUTO_ARENA scratch = {0};
        struct queued_task task;
        if (!task_next(scan, &scratch, &task))
            break;
        has_more = task.record.failures && json_array_size(rows) == LISTED_FAILURES_MAX;
        if (task.record.failures && !has_more &&
            !add_failure(snapshot, &source.bucket, &task, rows, err))
            return false;
    }
    return scan_status(scan, err) &&
           call_reply(call, json_pack("{sO sb}", "failures", rows, "has_more", has_more));
}

bool admin_replication_retry(const struct admin_call *call, struct error *err) {
    const char *bucket;
    if (!call_unpack(call, err, "{ss}", "bucket", &bucket))
        return false;
    bool is_done = replication_retry(call->node->objects, slice_of(bucket), err);
    return call_log(call, is_done, err, "retry the replication of '%s'", bucket) &&
           call_reply(call, json_pack("{ss}", "retrying", bucket));
}
