/* health.c serves the routes that need no keys: liveness, readiness and metrics. */
#include "src/admin/handlers.h"
#include "src/admin/reports/protection_report.h"
#include "src/admin/reports/store_damage.h"

bool admin_live(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    return admin_reply_text(call->exchange, "text/plain", "live\n");
}

bool admin_ready(const struct admin_call *call, struct error *err) {
    if (!store_damage_require_none(err))
        return false;
    if (!call->node)
        return error_code(err, ERR_NOT_READY);
    if (call->service->draining)
        return error_explain(err, ERR_NOT_READY, "The node is shutting down.");
    struct consensus_status status;
    cluster_read_status(call->node->objects->cluster, &status);
    if (!status.leader_id && !call->service->read_only)
        return error_explain(err, ERR_NOT_READY, "The node hears no leader.");
    if (!call->service->is_ready)
        return error_code(err, ERR_NOT_READY);
    return admin_reply_text(call->exchange, "text/plain", "ready\n");
}

/* With maintenance=true, MinIO's check asks whether the node can be taken down. */
bool admin_cluster_health(const struct admin_call *call, struct error *err) {
    bool is_for_maintenance = slice_is(http_query(&call->exchange->request, "maintenance"), "true");
    if (is_for_maintenance && !protection_report_can_lose_node(call->node))
        return error_explain(err, ERR_PRECONDITION, "The store cannot do without a node now.");
    return admin_ready(call, err);
}

bool admin_metrics(const struct admin_call *call, struct error *err) {
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_whole = call->node && report_metrics(call->node, text, err);
    if (call->node && !is_whole && !store_damage_is_known())
        return false;
    if (!is_whole)
        g_string_truncate(text, 0);
    store_damage_write_metrics(text);
    return admin_reply_text(call->exchange, "text/plain; version=0.0.4; charset=utf-8", text->str);
}
