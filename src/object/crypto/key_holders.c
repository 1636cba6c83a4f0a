#include "src/object/crypto/key_holders.h"

static uint64_t id_of(const struct master_key *key) {
    return key ? key->id : GAUGED_NONE;
}

void key_holders_announce(struct peers *peers, const struct vault *vault) {
    peers_set_gauge(peers, GAUGE_MASTER_KEY, id_of(vault_given(vault)));
    peers_set_gauge(peers, GAUGE_OLD_MASTER_KEY, id_of(vault_given_old(vault)));
}

bool key_holder_has(const struct peer_status *node, uint64_t key_id) {
    return node->gauges[GAUGE_MASTER_KEY] == key_id || node->gauges[GAUGE_OLD_MASTER_KEY] == key_id;
}

uint64_t key_holders_find(struct cluster *cluster, uint64_t key_id) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    for (size_t i = 0; i < roster->count && key_id; i++) {
        struct peer_status node = peers_status(cluster_peers(cluster), roster->members[i].id);
        if (node.is_up && key_holder_has(&node, key_id))
            return roster->members[i].id;
    }
    return 0;
}

bool key_holders_require_majority(struct cluster *cluster, uint64_t key_id, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    size_t holders = 0;
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        struct peer_status node = peers_status(cluster_peers(cluster), id);
        holders += id == cluster_node_id(cluster) || key_holder_has(&node, key_id) ||
                   (node.is_up && node.gauges[GAUGE_MASTER_KEY] == GAUGED_UNTOLD);
    }
    return 2 * holders > roster->count || roster->count == 0 ||
           error_explain(err, ERR_INTERNAL,
                         "The store has no master key yet, and only %zu of its %zu nodes have this "
                         "node's TALUS_MASTER_KEY.",
                         holders, (size_t)roster->count);
}

bool key_holders_require_all(struct cluster *cluster, struct decision *decision, uint64_t key_id,
                             enum key_holding holding, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    if (roster->count == 0)
        return error_explain(err, ERR_UNAVAILABLE, "This node is not yet a member.");
    for (size_t i = 0; i < roster->count; i++) {
        uint64_t id = roster->members[i].id;
        struct peer_status node = peers_status(cluster_peers(cluster), id);
        if (!node.is_up)
            return error_explain(err, ERR_INVALID_REQUEST,
                                 "Node " ID_FORMAT " is down, so its TALUS_MASTER_KEY is unknown.",
                                 id);
        if (holding == HELD_AS_NEWEST ? node.gauges[GAUGE_MASTER_KEY] != key_id
                                      : !key_holder_has(&node, key_id))
            return error_explain(err, ERR_INVALID_REQUEST,
                                 "Node " ID_FORMAT " has another TALUS_MASTER_KEY, or none.", id);
    }
    txn_check(decision->txn, ROSTER_KEY, roster->versionstamp);
    return true;
}

bool key_holders_begin_sealing(struct vault *vault, struct decision *decision,
                               struct key_history *history, struct error *err) {
    const struct master_key *key = history->count ? vault_key(vault, 0) : vault_given(vault);
    if (!key)
        return error_set(err, ERR_INTERNAL, "this node lacks the store's TALUS_MASTER_KEY");
    struct cluster *cluster = vault_cluster(vault);
    if (cluster_format(cluster) < FORMAT_2)
        return error_code(err, ERR_FORMAT_HELD);
    if (!key_holders_require_all(cluster, decision, key->id, HELD_AS_EITHER, err))
        return false;
    history->is_stored = true;
    history->count = 1;
    history->entries[0] =
        (struct key_entry){cipher_key_make_check(key, decision->arena), .id = key->id};
    key_history_write(decision, history);
    return true;
}
