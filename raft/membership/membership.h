/* membership.h changes the roster: it enters this node, admits other nodes and removes them. Its
 * periodic job then brings the Raft group into line with the roster.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/cluster.h"

typedef bool roster_edit_fn(struct roster *roster, void *context, struct error *err);
/* Edits the current roster in a transaction, which commits nothing if it stays the same. */
MUST_USE bool membership_change_roster(struct cluster *cluster, roster_edit_fn *edit, void *context,
                                       struct error *err);

/* The handler of CALL_JOIN. Its context is the cluster. */
peer_handle_fn membership_handle_join;
/* Asks the node at `address` to put this node on the roster. Asking twice does no harm. Any error
 * but ERR_ACCESS_DENIED and ERR_MEMBERSHIP is worth a retry. */
MUST_USE bool membership_ask_to_join(struct cluster *cluster, const char *address, uint64_t weight,
                                     struct error *err);

struct join_request {
    uint64_t weight;
    bool keeps_old_weight;
    /* How many replicas each chunk gets, or 0 for no change. It is ignored unless this node is the
     * whole cluster. */
    size_t copies;
    bool drops_other_members; /* Removes all other members, for a recovery. */
};

/* Catches up, and makes this node an active member at its present address, unless it is draining or
 * leaving. Fails with ERR_MEMBERSHIP if the roster has members but not this node. */
MUST_USE bool membership_enter(struct cluster *cluster, struct join_request request,
                               struct error *err);

/* Starts removing the node whose id or address is `name`, and sets *id. membership_reconcile
 * finishes the removal later. */
MUST_USE bool membership_remove(struct cluster *cluster, struct slice name, bool force,
                                uint64_t *id, struct error *err);

/* A periodic job, whose context is the cluster. It takes the next step of an upgrade and, if this
 * node leads, does what membership_plan_next decides. */
void membership_reconcile(void *context);
