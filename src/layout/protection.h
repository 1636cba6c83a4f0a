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
/* The same once the drives that are down but not out have come back. */
struct protection protection_expected(const struct topology *topology,
                                      const struct shard_layout *layout);

/* What the store promises while all is well: its parity in drives, as far as it has them; one node
 * of three or more; one zone of three or more. Drives that are down count, and draining ones do
 * not. */
struct protection protection_promised(const struct topology *topology);
/* As much of that as the drives that are up now allow, which is the most that healing or a write
 * can reach. Two nodes that are left of three can still be made to survive one. Full drives count,
 * so a write may reach less. */
struct protection protection_reachable(const struct topology *topology);

bool protection_covers(struct protection have, struct protection want);
struct protection protection_least(struct protection first, struct protection second);
