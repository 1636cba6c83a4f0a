#include "src/admin/reports/cluster_report.h"

#include "src/admin/reports/fields.h"
#include "src/base/io/file.h"

static void write_consensus(GString *out, struct cluster *cluster) {
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    uint64_t applied_index = cluster_progress(cluster).index;
    metrics_family(out, "talus_raft_role", "gauge", "1 for this node's role, 0 for the others.");
    for (enum consensus_role role = 0; role < ROLES; role++)
        metrics_sample(out, "talus_raft_role", role == status.role, "role=\"%s\"",
                       consensus_role_names[role]);
    metrics_gauge(out, "talus_raft_term", "The Raft term.", status.term);
    metrics_gauge(out, "talus_raft_has_leader", "1 while this node hears a leader, or is one.",
                  status.leader_id != 0);
    metrics_gauge(out, "talus_raft_applied_index", "The last Raft entry applied.", applied_index);
    metrics_gauge(out, "talus_raft_apply_lag_entries", "Committed entries not yet applied here.",
                  status.commit_index - MIN(applied_index, status.commit_index));
    metrics_gauge(out, "talus_format_level", "The store's format level.", cluster_format(cluster));
    metrics_counter(out, "talus_state_transfers_total", "Times this node copied a peer's state.",
                    status.transfers);
}

static void write_peers(GString *out, struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    g_autoptr(GString) offsets = g_string_new(NULL);
    metrics_family(out, "talus_peer_up", "gauge", "1 while another member answers this node.");
    metrics_family(offsets, "talus_peer_clock_offset_seconds", "gauge",
                   "Another member's wall clock less this node's.");
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        if (id == cluster_node_id(cluster))
            continue;
        struct peer_status peer = peers_status(cluster_peers(cluster), id);
        metrics_sample(out, "talus_peer_up", peer.is_up, "peer=\"" ID_FORMAT "\"", id);
        g_string_append_printf(offsets,
                               "talus_peer_clock_offset_seconds{peer=\"" ID_FORMAT "\"} %.3f\n", id,
                               (double)peer.clock_offset_ms / 1000);
    }
    slice_append(out, slice_of_string(offsets));
}

static void write_copies(GString *out, const struct replicas *replicas) {
    metrics_counter(out, "talus_degraded_writes_total",
                    "Batches of chunks that committed while an owner lacked one.",
                    replicas->degraded_writes);
    metrics_counter(out, "talus_checksum_mismatches_total",
                    "Copies that failed their checksum, on this disk or from a peer.",
                    chunk_store_stats(replicas->chunk_store).damaged_copies +
                        chunk_store_stats(replicas->chunk_store).damaged_mirrors +
                        replicas->extents->damaged_shards + replicas->corrupt_peer_chunks);
    metrics_counter(out, "talus_peer_sent_bytes_total", "Bytes of uploads sent to other nodes.",
                    replicas->sent_bytes);
    metrics_counter(out, "talus_peer_fetched_bytes_total",
                    "Bytes of chunks fetched from other nodes, for reads and repair.",
                    replicas->fetched_bytes);
}

static void write_repair(GString *out, const struct repair_status *repair) {
    metrics_gauge(out, "talus_under_replicated_chunks",
                  "Chunks that this node found an owner to lack.", repair->under_replicated);
    metrics_gauge(out, "talus_unrecoverable_chunks",
                  "Referenced chunks that this node owns and no node has.", repair->unrecoverable);
    metrics_gauge(out, "talus_repair_pending", "1 while a repair pass is due or running.",
                  repair->is_pending);
    metrics_gauge(out, "talus_repair_progress_percent",
                  "How far the running pass has got; 100 if there is none.",
                  repair->progress_percent);
    metrics_counter(out, "talus_repair_passes_total", "Repair passes finished.", repair->passes);
    metrics_counter(out, "talus_repair_fetched_chunks_total", "Chunks that repair brought here.",
                    repair->pulled_chunks);
    metrics_counter(out, "talus_repair_fetched_bytes_total", "The size of those chunks.",
                    repair->pulled_bytes);
    metrics_counter(out, "talus_repair_dropped_chunks_total",
                    "Surplus copies that repair dropped here.", repair->dropped_chunks);
}

void cluster_report_metrics(const struct node_parts *node, GString *out) {
    struct repair_status repair = repair_status(node->repair);
    write_consensus(out, node->objects->cluster);
    write_peers(out, node->objects->cluster);
    metrics_gauge(out, "talus_disk_stalled", "1 while a sync has been running for over 2 s.",
                  disk_is_stalled());
    write_copies(out, node->objects->replicas);
    write_repair(out, &repair);
}

static const char *name_role(const struct consensus_status *status, uint64_t id) {
    static const char *const voter_role_names[] = {"none", "standby", "voter"};
    return id == status->leader_id
               ? "leader"
               : voter_role_names[consensus_find_voter_role(status, id).voter_role];
}

static json_t *describe_member(const struct node_parts *node, const struct roster *roster,
                               const struct consensus_status *status, const struct member *member) {
    struct cluster *cluster = node->objects->cluster;
    struct peer_status peer = peers_status(cluster_peers(cluster), member->id);
    const uint64_t *gauges = peer.gauges;
    bool is_pending =
        gauges[GAUGE_REPAIR_PENDING] || gauges[GAUGE_SETTLED_VERSION] != roster->versionstamp;
    json_t *row = json_pack("{so ss ss ss sb}", "id", json_id(member->id), "address",
                            member->address, "state", member_state_names[member->state], "role",
                            name_role(status, member->id), "up", peer.is_up);
    set_number(row, "applied_index", gauges[GAUGE_APPLIED_INDEX]);
    set_number(row, "capacity_bytes", member->weight * GIB);
    set_number(row, "free_bytes", gauges[GAUGE_FREE_BYTES]);
    set_number(row, "chunks", gauges[GAUGE_CHUNKS]);
    set_number(row, "stored_bytes", gauges[GAUGE_STORED_BYTES]);
    set_number(row, "under_replicated_chunks", gauges[GAUGE_UNDER_REPLICATED]);
    set_number(row, "unrecoverable_chunks", gauges[GAUGE_UNRECOVERABLE]);
    set_number(row, "reads_format", MAX(gauges[GAUGE_FORMAT_NEWEST], FORMAT_OLDEST));
    json_object_set_new(row, "holds_format", json_boolean(gauges[GAUGE_FORMAT_HELD]));
    json_object_set_new(row, "repair_pending", json_boolean(is_pending));
    return row;
}

json_t *cluster_report_nodes(const struct node_parts *node) {
    struct cluster *cluster = node->objects->cluster;
    AUTO_ROSTER roster = cluster_roster(cluster);
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    json_t *rows = json_array();
    for (size_t i = 0; i < roster->count; i++)
        json_array_append_new(rows, describe_member(node, roster, &status, &roster->members[i]));
    uint64_t cluster_id = peers_own_hello(cluster_peers(cluster))->cluster_id;
    return json_pack("{so sI so}", "cluster_id", json_id(cluster_id), "copies",
                     (json_int_t)roster->copies, "nodes", rows);
}
