/* imports.c serves the commands that order, stop and watch imports. Each answers at once, and the
 * client polls. */
#include "src/admin/handlers.h"
#include "src/admin/reports/import_report.h"
#include "src/import/importer.h"

static bool read_report(const struct admin_call *call, struct slice remote, json_t **out,
                        struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    struct import_job job;
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           import_find_job(snapshot, remote, &call->exchange->request.arena, &job, err) &&
           import_report_one(call->node->objects, snapshot, &job, out, err);
}

bool admin_list_imports(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_t *rows;
    return cluster_read(call->node->objects->cluster, &snapshot, err) &&
           import_report_all(call->node->objects, snapshot, &rows, err) &&
           call_reply(call, json_pack("{so}", "imports", rows));
}

bool admin_run_import(const struct admin_call *call, struct error *err) {
    const char *name;
    const char *buckets = NULL;
    int follows = false;
    int deletes = false;
    if (!call_unpack(call, err, "{ss s?s s?b s?b}", "name", &name, "buckets", &buckets, "follow",
                     &follows, "delete", &deletes))
        return false;
    struct import_order order = {slice_of(name), slice_of(buckets), follows, .deletes = deletes};
    bool is_done = import_order(call->node->objects, &order, err);
    if (!call_log(call, is_done, err, "import from '%s'%s", name, deletes ? ", with --delete" : ""))
        return false;
    importer_wake(call->node->importer);
    return call_reply(
        call, json_pack("{sI sb}", "run", (json_int_t)order.run, "was_running", order.was_running));
}

bool admin_stop_import(const struct admin_call *call, struct error *err) {
    const char *name;
    json_t *report;
    if (!call_unpack(call, err, "{ss}", "name", &name))
        return false;
    bool is_done = import_order_stop(call->node->objects, slice_of(name), err);
    importer_wake(call->node->importer);
    return call_log(call, is_done, err, "stop the import from '%s'", name) &&
           read_report(call, slice_of(name), &report, err) && call_reply(call, report);
}

bool admin_report_import(const struct admin_call *call, struct error *err) {
    const char *name;
    json_t *report;
    return call_unpack(call, err, "{ss}", "name", &name) &&
           read_report(call, slice_of(name), &report, err) && call_reply(call, report);
}

bool admin_list_import_notes(const struct admin_call *call, struct error *err) {
    const char *name;
    json_int_t pass;
    json_int_t first;
    int wants_remarks;
    g_autoptr(snapshot_t) snapshot = NULL;
    struct import_job job;
    json_t *notes;
    if (!call_unpack(call, err, "{ss sI sI sb}", "name", &name, "pass", &pass, "first", &first,
                     "remarks", &wants_remarks) ||
        !cluster_read(call->node->objects->cluster, &snapshot, err) ||
        !import_find_job(snapshot, slice_of(name), &call->exchange->request.arena, &job, err))
        return false;
    if (import_reported_pass(&job.record)->number != (uint64_t)pass)
        return error_explain(err, ERR_PRECONDITION,
                             "A later pass has replaced this report. Ask again.");
    return import_report_notes(snapshot, &job, wants_remarks ? NOTE_REMARK : NOTE_PROBLEM,
                               (uint64_t)first, IMPORT_NOTES_PER_PAGE, &notes, err) &&
           call_reply(call, json_pack("{so}", "notes", notes));
}
