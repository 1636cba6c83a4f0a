/* trail.c serves `talus admin audit`: searches of the audit trail, its status and its settings. */
#include "raft/membership/upgrade.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/trail_report.h"
#include "src/base/clock.h"
#include "src/trail/search.h"
#include "src/trail/settings.h"

static bool open_snapshot(const struct admin_call *call, struct snapshot **out, struct error *err) {
    struct cluster *cluster = call->node->objects->cluster;
    return upgrade_require(cluster, FORMAT_2, "The audit trail", err) &&
           cluster_read(cluster, out, err);
}

bool admin_audit_status(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_t *status;
    return open_snapshot(call, &snapshot, err) && trail_report_describe(snapshot, &status, err) &&
           call_reply(call, status);
}

static bool read_query(const struct admin_call *call, struct trail_query *out, struct error *err) {
    json_int_t since_ms = 0;
    json_int_t until_ms = INT64_MAX;
    json_int_t limit = TRAIL_PAGE_ENTRIES_MAX;
    if (!call_unpack(call, err, "{s?s% s?s% s?s% s?s% s?s% s?s% s?s% s?I s?I s?I}", "bucket",
                     &out->bucket.ptr, &out->bucket.len, "key", &out->key.ptr, &out->key.len,
                     "prefix", &out->prefix.ptr, &out->prefix.len, "user", &out->user.ptr,
                     &out->user.len, "access_key", &out->access_key.ptr, &out->access_key.len,
                     "match", &out->text.ptr, &out->text.len, "cursor", &out->cursor.ptr,
                     &out->cursor.len, "since_ms", &since_ms, "until_ms", &until_ms, "limit",
                     &limit))
        return false;
    out->since_ms = (uint64_t)since_ms;
    out->until_ms = (uint64_t)until_ms;
    out->limit = (uint64_t)limit;
    return (since_ms >= 0 && until_ms >= 0 && limit > 0) ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "Times are at least 0, and a limit at least 1.");
}

bool admin_audit_search(const struct admin_call *call, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    json_auto_t *entries = json_array();
    struct trail_query query = {0};
    const char *cursor;
    json_t *status;
    return read_query(call, &query, err) && open_snapshot(call, &snapshot, err) &&
           trail_search(snapshot, &query, &call->exchange->request.arena, entries, &cursor, err) &&
           trail_report_describe(snapshot, &status, err) &&
           call_reply(call, json_pack("{sO ss? so}", "entries", entries, "cursor", cursor, "trail",
                                      status));
}

bool admin_audit_set(const struct admin_call *call, struct error *err) {
    json_int_t bytes = 0;
    json_int_t seconds = 0;
    struct trail_change change = {0};
    if (!call_unpack(call, err, "{s?I s?I s?s}", "max_size_bytes", &bytes, "max_age_seconds",
                     &seconds, "channel", &change.channel))
        return false;
    if (!json_object_size(call->fields))
        return error_explain(err, ERR_INVALID_ARGUMENT, "Give --max-size, --max-age or --channel.");
    if (bytes < 0 || seconds < 0 || (uint64_t)seconds > INT64_MAX / SECOND_MS)
        return error_explain(err, ERR_INVALID_ARGUMENT, "A limit is negative or too large.");
    uint64_t max_bytes = (uint64_t)bytes;
    uint64_t max_age_ms = (uint64_t)seconds * SECOND_MS;
    if (json_object_get(call->fields, "max_size_bytes"))
        change.max_bytes = &max_bytes;
    if (json_object_get(call->fields, "max_age_seconds"))
        change.max_age_ms = &max_age_ms;
    if (g_strcmp0(change.channel, "none") == 0)
        change.channel = "";
    bool is_done = trail_settings_change(call->node->objects, change, err);
    return call_log(call, is_done, err, "change the audit trail's settings") &&
           admin_audit_status(call, err);
}
