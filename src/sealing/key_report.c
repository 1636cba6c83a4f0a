#include "src/sealing/key_report.h"

#include "src/base/metrics.h"
#include "src/object/crypto/vault.h"

static bool read_is_missing(const struct objects *objects, bool *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(objects->cluster);
    struct key_history history;
    if (!key_history_find(snapshot, &arena, &history, err))
        return false;
    *out = history.count && !vault_key(objects->vault, history.count - 1);
    return true;
}

bool key_report_add(const struct objects *objects, json_t *status, struct error *err) {
    bool is_missing;
    if (!read_is_missing(objects, &is_missing, err))
        return false;
    if (is_missing)
        json_object_set_new(status, "master_key_problem",
                            json_string("This node lacks the store's TALUS_MASTER_KEY: SSE-S3 "
                                        "objects and sealed secrets fail here."));
    return true;
}

bool key_report_metrics(const struct objects *objects, GString *out, struct error *err) {
    bool is_missing;
    if (!read_is_missing(objects, &is_missing, err))
        return false;
    struct peer_status own =
        peers_status(cluster_peers(objects->cluster), cluster_node_id(objects->cluster));
    metrics_gauge(out, "talus_master_key_missing",
                  "1 if the store has a master key that this node lacks.", is_missing);
    metrics_gauge(out, "talus_old_secrets",
                  "How many of TALUS_OLD_MASTER_KEY and TALUS_OLD_CLUSTER_SECRET this node has.",
                  (own.gauges[GAUGE_OLD_MASTER_KEY] > GAUGED_NONE) +
                      (own.gauges[GAUGE_OLD_CLUSTER_SECRET] > GAUGED_NONE));
    return true;
}
