/* client_load.h: whether the clients of any node are busy, so that collection should make way.
 * Threads: Any. */
#pragma once

#include "raft/cluster.h"

/* Zeroed, it is ready. */
struct client_load {
    GMutex lock;
    uint64_t looked_at_ms;
    uint64_t steps; /* Of all nodes, at that time. */
    bool may_delay;
};

/* A request has begun, or a piece of its body has moved. */
void client_load_count_step(struct cluster *cluster);
/* False also while a node's disk is nearly full, since clients would soon wait for collection. */
bool client_load_may_delay(struct client_load *client_load, struct cluster *cluster);
