#include "src/backup/extents/workshop.h"

#include "raft/state/rows.h"

bool workshop_open(struct workshop *workshop, const struct workshop_settings *settings,
                   struct error *err) {
    struct replicas *replicas = &workshop->replicas;
    workshop->peers = peers_new(&(struct hello){.node_id = settings->node_id}, NULL);
    workshop->job.replicas = replicas;
    replicas->chunk_store = settings->chunk_store;
    replicas->reserve = &workshop->reserve;
    struct cluster_settings cluster = {settings->folder, workshop->peers, .is_unlogged = true};
    return cluster_open(&cluster, &replicas->cluster, err) &&
           extent_store_open_in(settings->extent_folder, settings->marks, &replicas->extents, err);
}

void workshop_close(struct workshop *workshop) {
    g_clear_pointer(&workshop->replicas.extents, extent_store_close);
    g_clear_pointer(&workshop->replicas.cluster, cluster_close);
    g_clear_pointer(&workshop->peers, peers_free);
}

struct snapshot *workshop_rows(const struct workshop *workshop) {
    return store_latest(cluster_store(workshop->replicas.cluster));
}

bool workshop_commit(const struct workshop *workshop, const struct txn *txn, struct error *err) {
    struct outcome outcome;
    return !txn->writes || (cluster_commit(workshop->replicas.cluster, txn, 1, &outcome, err) &&
                            outcome_require(&outcome, err));
}

bool workshop_has_stacked(const struct workshop *workshop, const struct sha256 *sha) {
    struct count_record count;
    struct error ignored;
    return rows_read_count(workshop_rows(workshop), sha, &count, NULL, &ignored) &&
           count.home.stack;
}
