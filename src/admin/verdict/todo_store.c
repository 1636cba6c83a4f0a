#include "src/admin/verdict/todo_store.h"

#include "keys/schema/user_id.h"
#include "src/base/date.h"
#include "src/base/wording.h"

enum {
    QUOTAS_NAMED_MAX = 5,
    LAG_MAX_SECONDS = 3600,
    /* These three are the thresholds of the shipped alerts. */
    GC_FAILURES_MAX = 2,
    GC_OVERDUE_SECONDS = 2 * 3600,
    WEBHOOK_LAG_MAX_SECONDS = 15 * 60,
    CERTIFICATE_NOTICE_MS = 7 * DAY_MS,
};

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static uint64_t number_at(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static void add_damaged_store(json_t *todo, const json_t *row) {
    const char *advice = text_at(row, "advice");
    bool has_advice = advice && *advice;
    todo_add(todo, TONE_BAD, "damage", "This node's %s is damaged.%s%s", text_at(row, "store"),
             has_advice ? " " : "", has_advice ? advice : "");
}

static void add_warning(json_t *todo, const json_t *warning) {
    todo_add(todo, TONE_WARN, "drive list", "%s", json_string_value(warning));
}

static void add_replication(json_t *todo, const json_t *row) {
    const char *remote = text_at(row, "remote");
    const char *trouble = text_at(row, "trouble");
    uint64_t failed = number_at(row, "failed");
    uint64_t lag_seconds = number_at(row, "lag_seconds");
    if (trouble)
        todo_add(todo, TONE_WARN, "replication status", "Replication to %s is held up: %s", remote,
                 trouble);
    else if (failed)
        todo_add(todo, TONE_WARN, "replication status", "Replication to %s has failed for %s.",
                 remote, phrase_count(failed, "version").text);
    else if (lag_seconds >= LAG_MAX_SECONDS)
        todo_add(todo, TONE_WARN, "replication status", "Replication to %s is %s behind.", remote,
                 phrase_span(lag_seconds).text);
}

static void add_import(json_t *todo, const json_t *row) {
    const char *remote = text_at(row, "remote");
    const char *obstacle = text_at(row, "waiting_for");
    uint64_t problems = number_at(row, "problem_count");
    g_autofree char *command = todo_command("import report", remote);
    if (obstacle)
        todo_add(todo, TONE_WARN, command, "The import from %s is held up: %s", remote, obstacle);
    else if (problems)
        todo_add(todo, TONE_WARN, command, "The import from %s has met %s.", remote,
                 phrase_count(problems, "problem").text);
}

/* A running backup holds sweeps back on purpose. */
static void add_collection(json_t *todo, const json_t *gc) {
    uint64_t failures = number_at(gc, "failures_in_a_row");
    uint64_t age_seconds = number_at(gc, "queue_oldest_age_seconds");
    if (failures > GC_FAILURES_MAX)
        todo_add(todo, TONE_WARN, "gc run", "Collection has failed %s in a row on this node.",
                 phrase_count(failures, "time").text);
    else if (age_seconds > number_at(gc, "grace_seconds") + GC_OVERDUE_SECONDS &&
             !number_at(gc, "backup_holds"))
        todo_add(todo, TONE_WARN, "gc status", "Data that was deleted %s ago still takes space.",
                 phrase_span(age_seconds).text);
}

static void add_each(json_t *todo, const json_t *status, const char *key,
                     void (*add)(json_t *todo, const json_t *row)) {
    const json_t *rows = json_object_get(status, key);
    for (size_t i = 0; i < json_array_size(rows); i++)
        add(todo, json_array_get(rows, i));
}

void todo_add_from_status(json_t *todo, const json_t *status) {
    const char *key_problem = text_at(status, "master_key_problem");
    const char *waiting = text_at(json_object_get(status, "paused"), "waiting");
    add_each(todo, status, "damaged_stores", add_damaged_store);
    if (key_problem)
        todo_add(todo, TONE_BAD, "master-key status", "%s", key_problem);
    if (waiting)
        todo_add(
            todo, TONE_WARN, "resume",
            "The store was restored from a backup, so %s wait. Check it, and then resume them.",
            waiting);
    add_collection(todo, json_object_get(status, "gc"));
    add_each(todo, status, "replication", add_replication);
    add_each(todo, status, "imports", add_import);
    add_each(todo, status, "warnings", add_warning);
}

/* A write that would pass the limit is refused, so a quota stops writes before it is reached. */
static void add_quota(json_t *todo, const char *kind, struct slice name, struct quota quota,
                      size_t *count) {
    if (!quota.limit_bytes || quota.used_bytes < quota.limit_bytes - quota.limit_bytes / 10 ||
        ++*count > QUOTAS_NAMED_MAX)
        return;
    todo_add(todo, TONE_WARN, "quota list", "The quota of the %s %.*s is %sused up: %s of %s.",
             kind, SLICE_ARGS(name), quota.used_bytes < quota.limit_bytes ? "nearly " : "",
             phrase_size(quota.used_bytes).text, phrase_size(quota.limit_bytes).text);
}

void todo_add_quotas(json_t *todo, const struct quota_survey *survey) {
    size_t count = 0;
    for (size_t i = 0; i < survey->users->len; i++) {
        const struct surveyed_user *user = &g_array_index(survey->users, struct surveyed_user, i);
        add_quota(todo, "user", user_id_name(user->id), user->quota, &count);
    }
    for (size_t i = 0; i < survey->buckets->len; i++) {
        const struct surveyed_bucket *bucket =
            &g_array_index(survey->buckets, struct surveyed_bucket, i);
        add_quota(todo, "bucket", bucket->name, bucket->quota, &count);
    }
    if (count > QUOTAS_NAMED_MAX)
        todo_add(todo, TONE_WARN, "quota list", "In all, %zu quotas are used up, or nearly so.",
                 count);
}

void todo_add_webhook(json_t *todo, struct slice channel, uint64_t lag_seconds) {
    if (lag_seconds >= WEBHOOK_LAG_MAX_SECONDS)
        todo_add(todo, TONE_WARN, NULL,
                 "The webhook of %.*s is %s behind. Its failures are in the leader's log.",
                 SLICE_ARGS(channel), phrase_span(lag_seconds).text);
}

void todo_add_store(json_t *todo, const struct store_view *view) {
    uint64_t ends_ms = view->certificate_ends_ms;
    if (view->has_unreadable_data)
        todo_add(todo, TONE_BAD, "damage",
                 "Some data cannot be read. Bring back the drives and nodes that are away, or "
                 "restore the damaged objects from a backup.");
    if (view->doubtful_file)
        todo_add(todo, TONE_WARN, "damage", "This node cannot free a file: %s.",
                 view->doubtful_file);
    if (view->is_read_only)
        todo_add(todo, TONE_WARN, NULL,
                 "Once the data is rescued, restart this node without --read-only.");
    if (view->doubts_clock)
        todo_add(todo, TONE_WARN, NULL,
                 "The clock has jumped ahead, so lifecycle rules wait. Set it right, or if it is "
                 "right, run 'talus admin lifecycle run'.");
    if (ends_ms && ends_ms < view->now_ms + CERTIFICATE_NOTICE_MS)
        todo_add(todo, ends_ms <= view->now_ms ? TONE_BAD : TONE_WARN, NULL,
                 "The TLS certificate %s at %s. Renew it.",
                 ends_ms <= view->now_ms ? "ended" : "ends", date_iso(ends_ms).text);
}
