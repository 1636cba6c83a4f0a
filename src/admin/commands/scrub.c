/* scrub.c serves the commands that start a scrub on every member, and report its progress. */
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"

static const char *name_state(const struct scrub_status *status) {
    if (status->is_running)
        return "running";
    return status->has_failed ? "failed" : "idle";
}

static json_t *ask_member(const struct node_parts *node, uint64_t id, struct scrub_order order) {
    struct scrub_status status = {0};
    struct error ignored;
    bool is_up = scrub_ask(node->scrub, id, order, &status, &ignored);
    json_t *row =
        json_pack("{so ss}", "id", json_id(id), "state", is_up ? name_state(&status) : "down");
    set_number(row, "progress_percent", status.progress_percent);
    set_number(row, "checked_bytes", status.checked_bytes);
    set_number(row, "damaged_chunks", status.damaged_chunks);
    json_object_set_new(row, "last_finished", json_date(status.last_ended_ms));
    return row;
}

static bool ask_all(const struct admin_call *call, struct scrub_order order) {
    AUTO_ROSTER roster = cluster_roster(call->node->objects->cluster);
    json_t *rows = json_array();
    for (size_t i = 0; i < roster->count; i++)
        json_array_append_new(rows, ask_member(call->node, roster->members[i].id, order));
    return call_reply(call, json_pack("{so}", "nodes", rows));
}

bool admin_scrub_status(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    return ask_all(call, (struct scrub_order){0});
}

bool admin_scrub_run(const struct admin_call *call, struct error *err) {
    json_int_t rate = 0;
    if (!call_unpack(call, err, "{s?I}", "bytes_per_second", &rate))
        return false;
    if (rate && rate < (json_int_t)MIB)
        return error_explain(err, ERR_INVALID_ARGUMENT, "The rate is at least 1 MiB a second.");
    return call_log(call, true, err, "begin a scrub") &&
           ask_all(call, (struct scrub_order){true, (uint64_t)rate});
}
