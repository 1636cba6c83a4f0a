/* shard_heal.h puts shards on this node's drives, and enters them in their extent's row: it keeps a
 * file that is there already, copies one from where it lies, or decodes it from the others.
 *
 * Invariants: A shard counts only once it matches the CRC in the row, and has been synced and read
 * back. The commit changes a row that exists and never makes one, so no delete is undone. It is
 * refused below the fence, and judged again on the row and the drives of that moment.
 *
 * Threads: Only one thread on a node may heal at a time. */
#pragma once

#include "src/layout/heal_plan.h"
#include "src/placement/extents/extent_rows.h"

/* The caller sets the first three fields, and zeroes the rest. */
struct shard_heal {
    struct replicas *replicas;
    const struct roster *roster;
    const struct extent_row *extent;

    size_t placed;
    uint64_t written_bytes;
};

/* Carries out those of the step's moves that lead to this node. Fails with ERR_CORRUPT if the
 * shards cannot be had though every drive has answered. */
MUST_USE bool shard_heal_place(struct shard_heal *heal, const struct heal_step *step,
                               struct error *err);
/* For an extent that has too few shards by its row. It enters intact files that the row does not
 * name, and puts together shards that are damaged in different places. */
MUST_USE bool shard_heal_rescue(struct shard_heal *heal, struct error *err);
/* Takes a surplus copy out of the row, once every other that is up has been read whole. */
MUST_USE bool shard_heal_drop(struct shard_heal *heal, size_t position, struct error *err);
