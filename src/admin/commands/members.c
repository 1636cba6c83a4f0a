/* members.c serves the commands that list and remove the cluster's members. */
#include "raft/membership/membership.h"
#include "src/admin/handlers.h"
#include "src/admin/reports/cluster_report.h"
#include "src/admin/reports/fields.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    REMOVAL_PATIENCE_MS = 10 * SECOND_MS,
    REMOVAL_POLL_MS = 20,
};

bool admin_list_nodes(const struct admin_call *call, struct error *err G_GNUC_UNUSED) {
    return call_reply(call, cluster_report_nodes(call->node));
}

/* Returns the name of the member's state, or NULL once the member is removed. */
static const char *name_state(struct cluster *cluster, uint64_t id) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    const struct member *member = roster_find(roster, id);
    /* A node leaves the Raft group before it is taken off the roster, so its own copy of the roster
     * never shows its removal. */
    bool is_gone = id == cluster_node_id(cluster) && peers_was_removed(cluster_peers(cluster));
    return member && !is_gone ? member_state_names[member->state] : NULL;
}

static json_int_t count_unrecoverable(struct cluster *cluster) {
    AUTO_ROSTER roster = cluster_roster(cluster);
    uint64_t most = 0;
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer = peers_status(cluster_peers(cluster), roster->members[i].id);
        most = MAX(most, peer.gauges[GAUGE_UNRECOVERABLE]);
    }
    return (json_int_t)most;
}

/* A drain can take hours, so this waits a few seconds at most, and then reports the member's
 * state. */
bool admin_remove_node(const struct admin_call *call, struct error *err) {
    struct cluster *cluster = call->node->objects->cluster;
    bool force;
    uint64_t id;
    if (!call_read_force(call, &force, err))
        return false;
    /* A stopping node would skip the wait below, and the client would then poll without a pause. */
    if (call->service->draining)
        return error_explain(err, ERR_NOT_READY, "The node is shutting down.");
    bool started = membership_remove(cluster, call->name, force, &id, err);
    log_request_info(call->exchange->id, "admin: remove the node '%.*s'%s: %s",
                     SLICE_ARGS(call->name), force ? " by force" : "",
                     started ? "begun" : err->cause);
    if (!started && (err->code == ERR_NO_QUORUM || err->code == ERR_UNAVAILABLE))
        return error_explain(err, err->code,
                             "A removal needs a majority of the nodes, even with --force. Try "
                             "again, or use 'talus recover' if they are lost for good.");
    if (!started)
        return false;
    uint64_t deadline_ms = clock_monotonic_ms() + REMOVAL_PATIENCE_MS;
    while (name_state(cluster, id) && !call->service->draining &&
           clock_monotonic_ms() < deadline_ms)
        clock_sleep(REMOVAL_POLL_MS);
    const char *state = name_state(cluster, id);
    json_t *answer = json_pack("{so ss}", "id", json_id(id), "state", state ? state : "removed");
    if (state)
        json_object_set_new(answer, "unrecoverable_chunks",
                            json_integer(count_unrecoverable(cluster)));
    return call_reply(call, answer);
}
