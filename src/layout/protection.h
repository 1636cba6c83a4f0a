/* protection.h works out which failures an extent survives, and which it should.
 *
 * Invariants: A shard counts only if its drive is up and it is not known to be damaged.
 *
 * Threads: These functions are pure, so any thread may call them. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/layout/topology.h"

/* How many more failures of each kind are survived, whichever they hit. Each is -1 if the data
 * cannot be read now. */
struct protection {
    int drives;
    int nodes;
    int zones;
};

struct protection protection_of(const struct topology *topology, const struct shard_layout *layout);

/* What the store promises while all is well: its parity in drives, as far as it has them; one node
 * of three or more; one zone of three or more. Drives that are down count, and draining ones do
 * not. */
struct protection protection_promised(const struct topology *topology);
/* The same for the drives that are up now, which is the most that healing or a write can reach. */
struct protection protection_reachable(const struct topology *topology);

bool protection_covers(struct protection have, struct protection want);
struct protection protection_least(struct protection first, struct protection second);
