/* client_load.h measures whether the clients of any node are busy, in which case collection rests
 * between its pages. Each node counts the steps of its requests in a gauge, and the load is the
 * rate at which the sum of those gauges rises.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/cluster.h"

/* A zeroed struct is ready for use. */
struct client_load {
    GMutex lock;
    uint64_t sampled_at_ms;
    uint64_t steps; /* The sum over all nodes at the last sample. */
    bool may_delay;
};

/* Counts one step. Call it when a request begins, and when a piece of its body is transferred. */
void client_load_count_step(struct cluster *cluster);
/* Returns whether clients are busy enough that collection should rest. It returns false while any
 * node's disk is nearly full, since clients would soon be waiting for collection. */
bool client_load_may_delay(struct client_load *load, struct cluster *cluster);
