#include "src/admin/reports/protection_report.h"

#include "src/admin/reports/fields.h"
#include "src/admin/reports/survival_sentence.h"

struct reading {
    struct survival survival;
    struct extent_census census;
    uint64_t unhealed_pack_bytes;
    bool has_unreadable_data;
};

static bool holds_data(const struct member *member) {
    return member->state == MEMBER_ACTIVE || member->state == MEMBER_DRAINING;
}

/* Returns whether every node that is up has fetched all that it owns under this roster. */
static bool is_settled(struct cluster *cluster, const struct roster *roster) {
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer = peers_status(cluster_peers(cluster), roster->members[i].id);
        if (roster->members[i].state == MEMBER_ACTIVE && peer.is_up &&
            peer.gauges[GAUGE_SETTLED_VERSION] != roster->versionstamp)
            return false;
    }
    return true;
}

/* A build that reads only format 1 does not tell of its packs, and has one copy of each. */
static size_t read_pack_copies(const uint64_t *gauges) {
    if (gauges[GAUGE_PACK_COPIES])
        return gauges[GAUGE_PACK_COPIES] - 1;
    return gauges[GAUGE_FORMAT_NEWEST] < FORMAT_2 ? 1 : NO_PACKS;
}

/* What lacks only on a node that is down is taken off with that node. A build that reads only
 * format 1 does not tell the two apart. */
static bool is_repairing(const uint64_t *gauges, uint64_t missed_index) {
    if (gauges[GAUGE_FORMAT_NEWEST] < FORMAT_2)
        return !gauges[GAUGE_SETTLED_VERSION] ||
               (gauges[GAUGE_REPAIR_PENDING] && gauges[GAUGE_UNDER_REPLICATED]);
    return gauges[GAUGE_REPAIRED_INDEX] < missed_index ||
           (gauges[GAUGE_REPAIR_PENDING] && gauges[GAUGE_AWAITED_CHUNKS]);
}

/* A node that was restarted before it had its share shows that by what it lacks. */
static bool is_filling(const uint64_t *gauges) {
    return !gauges[GAUGE_SETTLED_VERSION] &&
           (gauges[GAUGE_STARTS] <= 1 || gauges[GAUGE_AWAITED_CHUNKS]);
}

static void add_nodes(const struct replicas *replicas, const struct roster *roster,
                      size_t own_pack_copies, struct survival_view *view) {
    struct cluster *cluster = replicas->cluster;
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    bool has_settled = is_settled(cluster, roster);
    uint64_t missed_index = shortfall_missed_index(cluster, roster);
    for (const struct member *member = roster->members; member < roster->members + roster->count;
         member++) {
        if (!holds_data(member))
            continue;
        struct peer_status peer = peers_status(cluster_peers(cluster), member->id);
        const uint64_t *gauges = peer.gauges;
        enum voter_role role = consensus_find_voter_role(&status, member->id).voter_role;
        view->nodes[view->node_count++] = (struct survival_node){
            .zone = topology_find(view->topology, member->id)->zone,
            .is_up = peer.is_up,
            .is_voter = role == VOTER_ROLE_VOTER,
            .has_metadata = role != VOTER_ROLE_NONE && !gauges[GAUGE_IS_COPYING],
            .is_replaced = !peer.is_up && member->is_out && has_settled,
            .is_repairing = member->state == MEMBER_ACTIVE && is_repairing(gauges, missed_index),
            .is_filling = member->state == MEMBER_ACTIVE && is_filling(gauges),
            .pack_copies =
                member->id == cluster_node_id(cluster) ? own_pack_copies : read_pack_copies(gauges),
            .metadata_copies = gauges[GAUGE_METADATA_COPIES],
        };
    }
}

static void take_reading(const struct node_parts *node, struct reading *out) {
    struct replicas *replicas = node->objects->replicas;
    replicas_refresh_shortfall(replicas);
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    struct repair_status repair = repair_status(node->repair);
    struct chunk_stats packs = chunk_store_stats(replicas->chunk_store);
    repair.census.least =
        shortfall_lower(replicas->cluster, roster, repair.census.index, repair.census.least);
    /* A census of an older roster may have counted on a drive that is gone since. */
    struct survival_view view = {
        .topology = topology,
        .knows_extents = repair.census.roster_version == roster->versionstamp,
        .extents = extent_census_protection(&repair.census, topology),
        .owners = placement_owner_count(roster),
    };
    add_nodes(replicas, roster, packs.least_copies, &view);
    *out = (struct reading){
        .survival = survival_of(&view),
        .census = repair.census,
        .unhealed_pack_bytes = packs.unhealed_bytes,
        .has_unreadable_data = repair.census.unreadable || repair.unrecoverable ||
                               (roster->count == 1 && packs.least_copies == 0),
    };
    /* A node that is read-only has no log, and so knows nothing of the metadata's copies. */
    if (cluster_is_read_only(replicas->cluster)) {
        out->survival.is_known &= !out->survival.promised.drives;
        out->survival.limit = LIMIT_NONE;
        out->survival.spare_voters = 1;
    }
    if (out->has_unreadable_data && out->survival.promised.drives) {
        out->survival.survived = (struct protection){0};
        out->survival.is_known = true;
        out->survival.limit = repair.census.unreadable ? LIMIT_EXTENTS : LIMIT_PACKS;
    }
}

static void add_figures(json_t *object, const char *kind, const struct survival *survival,
                        int survived, int promised) {
    g_autofree char *survived_name = g_strdup_printf("%s_failures_survived", kind);
    g_autofree char *promised_name = g_strdup_printf("%s_failures_promised", kind);
    json_object_set_new(object, survived_name,
                        survival->is_known ? json_integer(survived) : json_null());
    json_object_set_new(object, promised_name, json_integer(promised));
}

static json_t *describe_protection(const struct reading *reading) {
    static const char *const limit_names[] = {NULL, "drives", "extents", "packs", "metadata"};
    const struct survival *survival = &reading->survival;
    json_t *object = json_object();
    add_figures(object, "drive", survival, survival->survived.drives, survival->promised.drives);
    add_figures(object, "node", survival, survival->survived.nodes, survival->promised.nodes);
    add_figures(object, "zone", survival, survival->survived.zones, survival->promised.zones);
    set_number(object, "parity", survival->parity);
    json_object_set_new(object, "limited_by", json_pack("s?", limit_names[survival->limit]));
    set_number(object, "unprotected_extents", reading->census.unprotected);
    set_number(object, "unreadable_extents", reading->census.unreadable);
    return object;
}

void protection_report_add(const struct node_parts *node, json_t *report) {
    struct reading reading;
    take_reading(node, &reading);
    g_autofree char *summary = survival_sentence(&reading.survival, reading.has_unreadable_data);
    json_t *healing = json_object();
    set_number(healing, "shards_to_rebuild_bytes", reading.census.needed_bytes);
    set_number(healing, "shards_to_balance_bytes", reading.census.balancing_bytes);
    set_number(healing, "packs_to_rebuild_bytes", reading.unhealed_pack_bytes);
    json_object_set_new(report, "summary", json_string(summary));
    json_object_set_new(report, "protection", describe_protection(&reading));
    json_object_set_new(report, "healing", healing);
}

static void write_by_kind(GString *out, const char *name, struct protection protection) {
    metrics_sample(out, name, (uint64_t)protection.drives, "kind=\"drive\"");
    metrics_sample(out, name, (uint64_t)protection.nodes, "kind=\"node\"");
    metrics_sample(out, name, (uint64_t)protection.zones, "kind=\"zone\"");
}

void protection_report_metrics(const struct node_parts *node, GString *out) {
    static const char survived[] = "talus_failures_survived";
    static const char promised[] = "talus_failures_promised";
    static const char healing[] = "talus_healing_bytes";
    struct reading reading;
    take_reading(node, &reading);
    metrics_family(out, survived, "gauge", "How many more failures lose no data.");
    if (reading.survival.is_known)
        write_by_kind(out, survived, reading.survival.survived);
    metrics_family(out, promised, "gauge", "How many that is while all is well.");
    write_by_kind(out, promised, reading.survival.promised);
    metrics_gauge(out, "talus_unprotected_extents", "Extents that survive less than is promised.",
                  reading.census.unprotected);
    metrics_gauge(out, "talus_unreadable_extents", "Extents of which too few shards are up.",
                  reading.census.unreadable);
    metrics_family(out, healing, "gauge", "What is left to rebuild, drain or balance.");
    metrics_sample(out, healing, reading.census.needed_bytes, "work=\"rebuild_shards\"");
    metrics_sample(out, healing, reading.census.balancing_bytes, "work=\"balance_shards\"");
    metrics_sample(out, healing, reading.unhealed_pack_bytes, "work=\"rebuild_packs\"");
}

bool protection_report_can_lose_node(const struct node_parts *node) {
    struct reading reading;
    take_reading(node, &reading);
    const struct survival *survival = &reading.survival;
    return survival->is_known && survival->survived.nodes >= 1 && survival->spare_voters >= 1;
}

struct survival protection_report_survival(const struct node_parts *node,
                                           bool *has_unreadable_data) {
    struct reading reading;
    take_reading(node, &reading);
    *has_unreadable_data = reading.has_unreadable_data;
    return reading.survival;
}
