/* shortfall.h tells every node at once of protection that may have been lost, since repair finds
 * that only in its next pass. Each event bears the index of the log at which it happened, and
 * counts until a pass has begun at or beyond that index.
 *
 * Invariants: It errs on the low side. Another node learns of an event with its next ping.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "raft/cluster.h"
#include "src/layout/protection.h"

/* A zeroed struct is ready for use. */
struct shortfall {
    GMutex lock;
    uint64_t arrivals;
    uint64_t repaired_index;
    uint64_t repaired_damage;
};

/* Call these two after the commit. */
void shortfall_note_write(struct shortfall *shortfall, struct cluster *cluster);
void shortfall_note_extent(struct shortfall *shortfall, struct cluster *cluster,
                           struct protection protection);
/* A pass that began at this index, and with this many copies found damaged so far, has fetched all
 * that this node owns. */
void shortfall_note_repaired(struct shortfall *shortfall, uint64_t index, uint64_t damaged_copies);
/* Looks for nodes that have come back and for copies that were found damaged, and sets the
 * gauges. */
void shortfall_refresh(struct shortfall *shortfall, struct cluster *cluster,
                       uint64_t damaged_copies);

/* A node whose GAUGE_REPAIRED_INDEX is below the result may lack chunks that it owns. */
uint64_t shortfall_missed_index(struct cluster *cluster, const struct roster *roster);
/* Lowers what a census that began at `index` has found, by the extents that were weakened since. */
struct protection shortfall_lower(struct cluster *cluster, const struct roster *roster,
                                  uint64_t index, struct protection counted);
