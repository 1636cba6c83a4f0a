/* majority_clock.h estimates how far this node's wall clock is from the median clock of the members
 * that are up. src/object/ corrects its dates with it.
 *
 * Invariants: While fewer than half of those clocks are wrong, adding either offset gives the time
 * of a correct clock.
 *
 * Threads: Any thread may call this function. */
#pragma once

#include "raft/cluster.h"

/* The lower and the upper median, to be added to this node's wall clock. They can differ only for
 * an even number of clocks. */
struct clock_offsets {
    int64_t earlier_ms;
    int64_t later_ms;
};

struct clock_offsets majority_clock_offsets(struct cluster *cluster);
