/* extent_repair.h does this node's part of the next step for one extent, as heal_plan.h decides it.
 * repair.c calls it for each extent, first for those that are least protected.
 *
 * Invariants: If an extent cannot be made whole, nothing is deleted, and repack is asked to save
 * what it can. One extent that fails does not keep the others waiting.
 *
 * Threads: Only one thread on a node may repair at a time. */
#pragma once

#include "src/placement/repair/extent_census.h"

enum {
    /* The level of the work that only balances drives. It comes after every other. */
    LEVEL_BALANCING = SHARDS_MAX + 1
};

/* Acts only on work of at most this level: see needed_levels in struct extent_census. Adds to
 * page->totals, and to page->lost_extents. */
void extent_repair(struct repair_page *page, const struct topology *topology,
                   const struct extent_row *extent, int level);
/* Counts as unclaimed the files on a draining node that have no row. Collection has yet to look
 * into them, and may find chunks that are needed. */
MUST_USE bool extent_repair_count_strays(struct repair_page *page, struct error *err);
