/* membership.h: changes of the roster: entering it, admitting others, and removing them.
 * Threads: Any. */
#pragma once

#include "raft/cluster.h"

/* The handler of CALL_JOIN. Its context is the cluster. */
peer_handle_fn membership_handle_join;
/* Asks the node at this address to put this one on the roster. Asking twice does no harm. Only
 * ERR_ACCESS_DENIED and ERR_MEMBERSHIP are final. */
MUST_USE bool membership_ask_to_join(struct cluster *cluster, const char *address, uint64_t weight,
                                     struct error *err);

struct join_request {
    uint64_t weight;
    bool keeps_old_weight;
    size_t copies;       /* 0 for no change. It counts only while this node is the whole cluster. */
    bool drops_the_rest; /* For a recovery. */
};

/* Catches up, and makes this node an active member at its present address, unless it is on its way
 * out. Fails with ERR_MEMBERSHIP if the roster has no place for it. */
MUST_USE bool membership_enter(struct cluster *cluster, struct join_request join_request,
                               struct error *err);

/* `name` is an id or an address. It only starts the removal, and sets *id. */
MUST_USE bool membership_remove(struct cluster *cluster, struct slice name, bool force,
                                uint64_t *id, struct error *err);

/* Takes the next step of an upgrade, and does what the steward decides if this node leads. A job
 * for a worker, on the cluster. */
void membership_tend(void *context);
