/* repack.c serves the commands that start a run of repack on every member, and report on it. */
#include "raft/membership/upgrade.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/repack_report.h"

static bool ask_all(const struct admin_call *call, bool begins_run, struct error *err) {
    json_t *report;
    return repack_report_cluster(call->node, begins_run, &report, err) && call_reply(call, report);
}

bool admin_repack_status(const struct admin_call *call, struct error *err) {
    return ask_all(call, false, err);
}

bool admin_repack_run(const struct admin_call *call, struct error *err) {
    bool is_allowed = upgrade_require(call->node->objects->cluster, FORMAT_2, "Repack", err);
    return call_log(call, is_allowed, err, "begin a run of repack") && ask_all(call, true, err);
}
