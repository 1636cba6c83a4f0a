#include "src/admin/reports/pause_report.h"

#include "src/base/log.h"
#include "src/base/metrics.h"
#include "src/object/pause.h"

#define WAITING \
    "lifecycle rules, replication, webhooks, channel limits, KV expiry and delayed messages"

static bool read_pause(struct cluster *cluster, bool *is_paused, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    return pause_read(snapshot, is_paused, err);
}

bool pause_report_add(struct cluster *cluster, json_t *report, struct error *err) {
    bool is_paused;
    if (!read_pause(cluster, &is_paused, err))
        return false;
    if (is_paused)
        json_object_set_new(report, "paused",
                            json_pack("{ss ss ss}", "reason", "restored from a backup", "waiting",
                                      WAITING, "resume_with", PAUSE_RESUME_COMMAND));
    return true;
}

bool pause_report_metrics(struct cluster *cluster, GString *out, struct error *err) {
    bool is_paused;
    if (!read_pause(cluster, &is_paused, err))
        return false;
    metrics_gauge(out, "talus_paused",
                  "1 while lifecycle rules, webhooks and expiry wait after a restore.", is_paused);
    return true;
}

void pause_report_log(struct cluster *cluster) {
    bool is_paused;
    struct error ignored;
    if (read_pause(cluster, &is_paused, &ignored) && is_paused)
        log_warning("this store was restored from a backup: " WAITING
                    " wait for '" PAUSE_RESUME_COMMAND "'");
}
