#include "src/admin/reports/import_report.h"

#include "raft/state/rows.h"
#include "src/admin/reports/fields.h"
#include "src/base/metrics.h"
#include "src/object/pause.h"

enum {
    /* For the estimate, a version costs as much as this many of its bytes. */
    VERSION_WEIGHT_BYTES = 256 * KIB
};

/* A source's key may be any bytes. */
static json_t *json_name(struct slice name) {
    if (!name.len || slice_is_utf8(name))
        return json_text(name);
    g_autofree char *readable = g_utf8_make_valid(name.ptr, (gssize)name.len);
    return json_string(readable);
}

static bool is_in_pass(const struct import_record *record) {
    return import_is_active(record) && record->pass.number > record->whole.number;
}

static const char *state_of(const struct import_record *record, bool is_paused) {
    static const char *const names[] = {"running", "stopping", "stopped", "finished"};
    if (record->state != IMPORT_RUNNING)
        return names[record->state];
    if (is_paused)
        return "paused";
    if (record->progress.obstacle.len)
        return "waiting";
    return record->whole.number ? "following" : "running";
}

/* Sets both fields to null while there is no estimate. */
static void add_estimate(json_t *report, const struct import_record *record, uint64_t now_ms) {
    const struct import_progress *progress = &record->progress;
    double done = (double)progress->bytes + (double)progress->versions * VERSION_WEIGHT_BYTES;
    double all = (double)progress->expected_bytes +
                 (double)progress->expected_versions * VERSION_WEIGHT_BYTES;
    double seconds = (double)(now_ms - MIN(now_ms, record->pass.began_ms)) / SECOND_MS;
    bool is_known = is_in_pass(record) && done > 0 && done <= all;
    json_object_set_new(report, "percent",
                        is_known ? json_integer((json_int_t)MIN(100 * done / all, 99))
                                 : json_null());
    json_object_set_new(
        report, "seconds_left",
        is_known ? json_integer((json_int_t)MIN(seconds * (all - done) / done, INT32_MAX))
                 : json_null());
}

static json_t *describe_briefly(const struct objects *objects, const struct import_job *job,
                                bool is_paused) {
    json_t *row = json_pack("{so ss}", "remote", json_text(job->name), "state",
                            state_of(&job->record, is_paused));
    add_estimate(row, &job->record, objects_date_ms(objects));
    set_number(row, "copied_versions", job->totals.fields[TOTAL_VERSIONS]);
    set_number(row, "copied_bytes", job->totals.fields[TOTAL_BYTES]);
    set_number(row, "problem_count", import_reported_pass(&job->record)->tally.notes[NOTE_PROBLEM]);
    set_number(row, "pending_keys", job->record.progress.pending_keys);
    json_object_set_new(row, "last_whole_pass", json_date(job->record.whole.began_ms));
    json_object_set_new(
        row, "waiting_for",
        json_name(import_is_active(&job->record) ? job->record.progress.obstacle : NO_SLICE));
    return row;
}

static bool is_complete(const struct import_record *record) {
    return record->whole.number && !record->whole.tally.notes[NOTE_PROBLEM] &&
           !record->progress.pending_keys;
}

static json_t *summarize(const struct import_job *job) {
    const struct import_record *record = &job->record;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!record->whole.number)
        g_string_append(text, "Not everything has come: no pass has reached its end.");
    else if (record->whole.tally.notes[NOTE_PROBLEM])
        g_string_append(text, "Not everything has come: see the problems.");
    else if (record->progress.pending_keys)
        g_string_append(text, "Not everything has come: some keys have changed since.");
    else
        g_string_printf(text, "Everything that %s listed at %s has come.",
                        record->buckets.len ? "the named buckets" : "the source",
                        date_iso(record->whole.began_ms).text);
    if (record->state == IMPORT_STOPPED)
        g_string_append_printf(text,
                               " To be sure of every later change, stop the source's writers and "
                               "run 'talus admin import run %s'.",
                               job->name.ptr);
    const uint64_t *notes = import_reported_pass(record)->tally.notes;
    if (MAX(notes[NOTE_PROBLEM], notes[NOTE_REMARK]) > IMPORT_NOTES_SHOWN)
        g_string_append_printf(text,
                               " 'talus admin import report %s --to FILE' writes the whole list.",
                               job->name.ptr);
    return json_string(text->str);
}

bool import_report_notes(struct snapshot *snapshot, const struct import_job *job,
                         enum note_kind kind, uint64_t first, size_t limit, json_t **out,
                         struct error *err) {
    const struct import_pass *pass = import_reported_pass(&job->record);
    json_auto_t *notes = json_array();
    for (uint64_t index = first; index < pass->tally.notes[kind] && index - first < limit;
         index++) {
        AUTO_ARENA arena = {0};
        struct row row;
        struct import_note note;
        if (!row_get(snapshot, import_note_key(&arena, job->name, pass->number, kind, index),
                     &arena, &row, err) ||
            !import_note_decode(row.value, &note, err))
            return false;
        json_array_append_new(notes,
                              json_pack("{so so so so}", "bucket", json_name(note.bucket), "key",
                                        json_name(note.key), "version", json_name(note.version_id),
                                        "reason", json_name(note.reason)));
    }
    *out = json_incref(notes);
    return true;
}

bool import_report_one(const struct objects *objects, struct snapshot *snapshot,
                       const struct import_job *job, json_t **out, struct error *err) {
    const struct import_record *record = &job->record;
    const struct import_pass *pass = import_reported_pass(record);
    json_auto_t *problems = NULL;
    json_auto_t *remarks = NULL;
    bool is_paused;
    if (!pause_read(snapshot, &is_paused, err) ||
        !import_report_notes(snapshot, job, NOTE_PROBLEM, 0, IMPORT_NOTES_SHOWN, &problems, err) ||
        !import_report_notes(snapshot, job, NOTE_REMARK, 0, IMPORT_NOTES_SHOWN, &remarks, err))
        return false;
    json_t *report = describe_briefly(objects, job, is_paused);
    bool is_first_pass = is_in_pass(record) && !record->whole.number;
    set_number(report, "run", record->run);
    set_number(report, "pass", pass->number);
    json_object_set_new(report, "started", json_date(record->started_ms));
    json_object_set_new(report, "hears_events", json_boolean(record->progress.hears_events));
    set_number(report, "listed_versions",
               is_first_pass ? record->progress.versions : pass->tally.versions);
    set_number(report, "listed_bytes", is_first_pass ? record->progress.bytes : pass->tally.bytes);
    set_number(report, "amended_versions", job->totals.fields[TOTAL_AMENDED]);
    set_number(report, "removed_versions", job->totals.fields[TOTAL_REMOVED]);
    set_number(report, "deleted_only_at_source", pass->tally.gone);
    set_number(report, "remark_count", pass->tally.notes[NOTE_REMARK]);
    json_object_set(report, "remarks", remarks);
    json_object_set(report, "problems", problems);
    json_object_set_new(report, "complete", json_boolean(is_complete(record)));
    json_object_set_new(report, "summary", summarize(job));
    *out = report;
    return true;
}

static bool list_jobs(struct snapshot *snapshot, struct arena *arena, GArray *out,
                      struct error *err) {
    if (!import_list(snapshot, arena, out, err))
        return false;
    for (guint i = out->len; i-- > 0;)
        if (g_array_index(out, struct import_job, i).is_orphan)
            g_array_remove_index(out, i);
    return true;
}

bool import_report_all(const struct objects *objects, struct snapshot *snapshot, json_t **out,
                       struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct import_job));
    bool is_paused;
    if (!pause_read(snapshot, &is_paused, err) || !list_jobs(snapshot, &arena, jobs, err))
        return false;
    *out = json_array();
    for (size_t i = 0; i < jobs->len; i++)
        json_array_append_new(
            *out, describe_briefly(objects, &g_array_index(jobs, struct import_job, i), is_paused));
    return true;
}

bool import_report_add(const struct objects *objects, json_t *status, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    json_auto_t *rows = NULL;
    if (!import_report_all(objects, snapshot, &rows, err))
        return false;
    if (json_array_size(rows))
        json_object_set(status, "imports", rows);
    return true;
}

static const struct {
    const char *name;
    const char *type;
    const char *help;
} families[] = {
    {"talus_import_running", "gauge", "1 while an import from the remote runs."},
    {"talus_import_copied_versions_total", "counter", "Versions that its last run has brought."},
    {"talus_import_copied_bytes_total", "counter", "The bytes of those versions."},
    {"talus_import_problems", "gauge", "What could not come, by its report."},
    {"talus_import_pending_keys", "gauge", "Keys that have changed at the source, and wait."},
    {"talus_import_last_pass_timestamp_seconds", "gauge",
     "When its last whole pass began; 0 if there is none."},
};

static uint64_t measure(const struct import_job *job, size_t family) {
    const uint64_t values[G_N_ELEMENTS(families)] = {
        import_is_active(&job->record),
        job->totals.fields[TOTAL_VERSIONS],
        job->totals.fields[TOTAL_BYTES],
        import_reported_pass(&job->record)->tally.notes[NOTE_PROBLEM],
        job->record.progress.pending_keys,
        job->record.whole.began_ms / SECOND_MS,
    };
    return values[family];
}

bool import_report_metrics(const struct objects *objects, GString *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct import_job));
    if (!list_jobs(snapshot, &arena, jobs, err))
        return false;
    for (size_t family = 0; family < G_N_ELEMENTS(families); family++) {
        metrics_family(out, families[family].name, families[family].type, families[family].help);
        for (size_t i = 0; i < jobs->len; i++) {
            const struct import_job *job = &g_array_index(jobs, struct import_job, i);
            g_autofree char *label = metrics_label("remote", job->name.ptr);
            metrics_sample(out, families[family].name, measure(job, family), "%s", label);
        }
    }
    return true;
}
