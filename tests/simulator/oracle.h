/* oracle.h says what is true of a world, by trying failures and placements one by one.
 *
 * Invariants: It calls nothing in src/layout/, and goes by the files, not by what a row says of
 * their damage.
 *
 * Threads: These functions only read the world. */
#pragma once

#include "tests/simulator/world.h"

typedef bool world_filter(const struct world *world, const struct world_drive *drive);

world_filter oracle_exists;
world_filter oracle_is_up;
world_filter oracle_is_not_out;
world_filter oracle_is_home;
world_filter oracle_takes_data;

/* Tries every set of up to WORLD_PARITY_MAX drives, of nodes and of zones. Only the files on drives
 * that pass `counts` are read. */
struct protection oracle_survived(const struct world *world, const struct world_extent *extent,
                                  world_filter *counts);
struct protection oracle_promised(const struct world *world);
/* Returns whether each figure of `have` reaches that of `first` or that of `second`. */
bool oracle_reaches_either(struct protection have, struct protection first,
                           struct protection second);

/* The most shards of the row in one node, and in one zone. */
struct spread oracle_spread(const struct world *world, const struct shard_layout *row);

/* The best that a new extent could be on some drives. */
struct optimum {
    struct geometry geometry;
    struct protection protection; /* Up to what is promised. */
    struct spread spread;
};

struct optimum oracle_optimum(const struct world *world, world_filter *is_usable);

/* Sets how many shards each drive would have if this many optimal extents were dealt out one shard
 * at a time, each to the drive that is emptiest for its weight and that the spread allows. */
void oracle_fair_shares(const struct world *world, const struct optimum *optimum, size_t extents,
                        size_t *shares);
