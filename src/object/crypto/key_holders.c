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
