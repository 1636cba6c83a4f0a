#include "src/replication/queue/survey.h"

#include "src/replication/queue/settings.h"

enum {
    BUCKET_TASKS_MIN = 100
};

bool survey_version(struct snapshot *snapshot, const struct bucket *bucket, struct slice key,
                    const struct manifest *version, const char **out, struct error *err) {
    *out = version->provenance == PROVENANCE_REPLICA ? "REPLICA" : NULL;
    if (*out || !(bucket->record.documents & 1U << DOCUMENT_REPLICATION))
        return true;
    AUTO_ARENA arena = {0};
    struct replication_rules rules;
    if (!replication_read_rules(snapshot, bucket, &arena, &rules, err))
        return false;
    for (size_t i = 0; i < rules.destination_count && !*out; i++)
        if (replication_rule_for(&rules, i, key, version))
            *out = "COMPLETED";
    if (!replication_is_owed_anywhere(&rules, key, version))
        return true;
    struct task_record task;
    if (!task_find(snapshot, &(struct task_name){NULL, bucket, key, version->version}, &arena,
                   &task, err))
        return false;
    *out = task_has_failed(&task) ? "FAILED" : "PENDING";
    return true;
}

static bool summarize(struct snapshot *snapshot, struct slice bucket_scope, size_t limit,
                      uint64_t now_ms, struct queue_summary *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan =
        task_scan(snapshot, replication_key(&arena, bucket_scope, REPLICATION_TASK), &arena);
    for (struct queued_task task; task_next(scan, &arena, &task);) {
        out->is_partial = out->pending + out->failed == limit;
        if (out->is_partial)
            break;
        if (task_has_failed(&task.record)) {
            out->failed++;
            continue;
        }
        out->pending++;
        out->lag_ms = MAX(out->lag_ms, now_ms - MIN(task.record.queued_ms, now_ms));
    }
    return scan_status(scan, err);
}

bool survey_buckets(struct snapshot *snapshot, uint64_t now_ms, struct arena *arena, GArray *out,
                    struct error *err) {
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct remote_use));
    if (!remote_list_uses(snapshot, arena, uses, err))
        return false;
    for (size_t i = 0; i < uses->len; i++) {
        struct bucket_survey survey = {.use = g_array_index(uses, struct remote_use, i)};
        size_t limit = MAX(SURVEY_TASKS_MAX / uses->len, BUCKET_TASKS_MIN);
        if (!survey.use.state.remote_serial)
            continue;
        if (!summarize(snapshot, survey.use.bucket_scope, limit, now_ms, &survey.queue, err))
            return false;
        g_array_append_val(out, survey);
    }
    return true;
}
