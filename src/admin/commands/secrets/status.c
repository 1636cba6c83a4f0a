/* status.c serves the commands that tell which master keys and cluster secrets the members have,
 * what is sealed, and what a rotation needs next. They show ids, never a key. */
#include "src/admin/handlers.h"
#include "src/admin/reports/fields.h"
#include "src/object/crypto/key_holders.h"
#include "src/sealing/sealing_state.h"
#include "src/sealing/secret_rows.h"

static json_t *json_gauged_id(uint64_t id, int digits) {
    if (id == GAUGED_UNTOLD)
        return json_string("unknown");
    return id == GAUGED_NONE ? json_null() : json_sprintf("%0*" PRIx64, digits, id);
}

/* What the store's rows say. */
struct sealing {
    struct key_history history;
    uint64_t current_id; /* 0 if it is not known. */
    struct secret_census census;
    struct seal_counts counts;
    struct etag_progress etags;
};

/* How many members each of these is true of. */
struct key_tally {
    size_t down;
    size_t lacking;  /* Of the current key. */
    size_t rotating; /* Its TALUS_MASTER_KEY is not the current key. */
    size_t keeping_old;
    size_t unpurged;
    size_t finding; /* It has a key that the store has lost. */
};

static uint64_t id_at(struct vault *vault, const struct key_history *history, size_t number) {
    const struct master_key *key = vault_key(vault, number);
    return key ? key->id : history->entries[number].id;
}

static json_t *describe_keys(struct vault *vault, const struct key_history *history) {
    json_t *rows = json_array();
    for (size_t i = 0; i < history->count; i++) {
        const struct key_entry *entry = &history->entries[i];
        const char *state = key_history_is_lost(history, i) ? "lost" : "former";
        json_array_append_new(rows, json_pack("{so ss so}", "id",
                                              json_gauged_id(id_at(vault, history, i), 16), "state",
                                              i + 1 == history->count ? "current" : state, "since",
                                              json_date(entry->since_ms)));
    }
    return rows;
}

static bool has_lost_key(struct vault *vault, const struct key_history *history,
                         const struct peer_status *node) {
    for (size_t i = 0; i < history->count; i++) {
        uint64_t id = key_history_is_lost(history, i) ? id_at(vault, history, i) : 0;
        if (id && key_holder_has(node, id))
            return true;
    }
    return false;
}

static json_t *describe_holders(const struct objects *objects, const struct sealing *sealing,
                                struct key_tally *tally) {
    struct cluster *cluster = objects->cluster;
    AUTO_ROSTER roster = cluster_roster(cluster);
    json_t *rows = json_array();
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status node = peers_status(cluster_peers(cluster), roster->members[i].id);
        bool is_purged = node.gauges[GAUGE_PURGED_SEALS] >= sealing->counts.sealed;
        tally->down += !node.is_up;
        tally->lacking += !sealing->current_id || !key_holder_has(&node, sealing->current_id);
        tally->rotating += node.gauges[GAUGE_MASTER_KEY] != sealing->current_id;
        tally->keeping_old += node.gauges[GAUGE_OLD_MASTER_KEY] > GAUGED_NONE;
        tally->unpurged += !is_purged;
        tally->finding += has_lost_key(objects->vault, &sealing->history, &node);
        json_array_append_new(
            rows,
            json_pack("{so sb so so sb}", "id", json_id(roster->members[i].id), "up", node.is_up,
                      "master_key", json_gauged_id(node.gauges[GAUGE_MASTER_KEY], 16),
                      "old_master_key", json_gauged_id(node.gauges[GAUGE_OLD_MASTER_KEY], 16),
                      "purged", is_purged));
    }
    return rows;
}

struct advice {
    const char *state;
    const char *next;
};

static struct advice advise_on_master_key(const struct objects *objects,
                                          const struct sealing *sealing, struct key_tally tally) {
    const struct secret_census *census = &sealing->census;
    if (!sealing->history.count && !objects->vault)
        return (struct advice){"none", "Start every node with TALUS_MASTER_KEY to seal secrets."};
    if (cluster_format(objects->cluster) < FORMAT_2)
        return (struct advice){"waiting", "Sealing needs format 2."};
    if (tally.down)
        return (struct advice){"waiting", "Start the nodes that are down, or remove them."};
    if (tally.lacking)
        return (struct advice){"mismatch", "Give every node the current TALUS_MASTER_KEY."};
    if (tally.rotating)
        return (struct advice){"rotating", "Once every node has the new TALUS_MASTER_KEY, run "
                                           "'talus admin master-key rotate'."};
    if (tally.finding)
        return (struct advice){"found",
                               "Keep TALUS_OLD_MASTER_KEY, which the store has lost, and "
                               "run 'talus admin master-key rotate' on a node that has it."};
    if (!sealing->history.count && !census->plain)
        return (struct advice){"unused", NULL};
    if (census->plain || census->outdated || sealing->etags.stage != ETAGS_DONE || tally.unpurged)
        return (struct advice){"sealing", "Wait."};
    if (census->unreadable)
        return (struct advice){"sealed", "Replace the secrets that are unreadable."};
    return (struct advice){"sealed", tally.keeping_old ? "Remove TALUS_OLD_MASTER_KEY." : NULL};
}

bool admin_master_key_status(const struct admin_call *call, struct error *err) {
    const struct objects *objects = call->node->objects;
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = NULL;
    struct sealing sealing = {0};
    if (!cluster_read(objects->cluster, &snapshot, err) ||
        !key_history_find(snapshot, &arena, &sealing.history, err) ||
        !secret_rows_count(objects->vault, snapshot, &sealing.census, err) ||
        !seal_counts_find(snapshot, &sealing.counts, err) ||
        !etag_progress_find(snapshot, &arena, &sealing.etags, err))
        return false;
    vault_learn(objects->vault, &sealing.history);
    const struct master_key *current = vault_current(objects->vault);
    if (current || sealing.history.count)
        sealing.current_id =
            current ? current->id : sealing.history.entries[sealing.history.count - 1].id;
    struct key_tally tally = {0};
    json_t *nodes = describe_holders(objects, &sealing, &tally);
    struct advice advice = advise_on_master_key(objects, &sealing, tally);
    json_t *secrets = json_object();
    set_number(secrets, "sealed", sealing.census.sealed);
    set_number(secrets, "plain", sealing.census.plain);
    set_number(secrets, "under_former_key", sealing.census.outdated);
    set_number(secrets, "unreadable", sealing.census.unreadable);
    json_t *report = json_pack(
        "{ss ss* sb so so so}", "state", advice.state, "next", advice.next, "etags_sealed",
        !sealing.history.count || sealing.etags.stage == ETAGS_DONE, "secrets", secrets, "keys",
        describe_keys(objects->vault, &sealing.history), "nodes", nodes);
    return call_reply(call, report);
}

bool admin_cluster_secret_status(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    struct cluster *cluster = call->node->objects->cluster;
    AUTO_ROSTER roster = cluster_roster(cluster);
    struct peers *peers = cluster_peers(cluster);
    uint64_t own = peers_status(peers, cluster_node_id(cluster)).gauges[GAUGE_CLUSTER_SECRET];
    bool is_any_down = false;
    bool do_all_agree = true;
    bool is_old_accepted = false;
    json_t *rows = json_array();
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status node = peers_status(peers, roster->members[i].id);
        uint64_t old = node.gauges[GAUGE_OLD_CLUSTER_SECRET];
        is_any_down |= !node.is_up;
        do_all_agree &= node.gauges[GAUGE_CLUSTER_SECRET] == own;
        is_old_accepted |= old > GAUGED_NONE;
        json_array_append_new(rows, json_pack("{so sb so so}", "id", json_id(roster->members[i].id),
                                              "up", node.is_up, "secret",
                                              json_gauged_id(node.gauges[GAUGE_CLUSTER_SECRET], 8),
                                              "old_secret", json_gauged_id(old, 8)));
    }
    struct advice advice = {"settled", NULL};
    if (is_any_down)
        advice = (struct advice){"waiting", "Start the nodes that are down, or remove them."};
    else if (!do_all_agree)
        advice = (struct advice){"old_in_use", "Restart the other nodes with the new "
                                               "TALUS_CLUSTER_SECRET, and the old one beside it."};
    else if (is_old_accepted)
        advice = (struct advice){"old_unused", "Remove TALUS_OLD_CLUSTER_SECRET."};
    return call_reply(
        call, json_pack("{ss ss* so}", "state", advice.state, "next", advice.next, "nodes", rows));
}
