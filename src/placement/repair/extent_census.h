/* extent_census.h goes through the rows of all extents at the start of a repair pass. It finds this
 * node's shards that are missing or suspect, and counts what is protected how well and what work is
 * left.
 *
 * Invariants: It reads a shard only if it is a suspect, or is not where its
 * row says. What it reports of protection is never more than is true by the rows, even after
 * further drives have failed. Rows that change afterwards are left to shortfall.h.
 *
 * Threads: Only one thread on a node may repair at a time. Any may read a finished census. */
#pragma once

#include "src/layout/heal_plan.h"
#include "src/layout/protection.h"
#include "src/placement/extents/extent_rows.h"
#include "src/placement/repair/repair_page.h"

enum {
    CENSUS_DOWN_MAX = 128
};

struct extent_census {
    uint64_t roster_version; /* 0 before the first census. */
    uint64_t index;          /* It has seen every entry of the log up to this one. */
    uint64_t extents;
    uint64_t unprotected; /* They survive less than the store promises. */
    uint64_t unreadable;  /* Too few of their shards are up. */
    struct protection least;
    /* The bytes of shards still to be written, on any node: to restore protection or drain a drive,
     * and only to balance the drives or to save space. */
    uint64_t needed_bytes;
    uint64_t balancing_bytes;
    drive_mask named_drives; /* Those of this node that any row names. */
    /* Bit i is set if this node has needed work on an extent that survives i - 1 more drives. */
    uint32_t needed_levels;
    bool has_balancing;
    size_t down_count;
    uint64_t down[CENSUS_DOWN_MAX]; /* The drives that were down. */
};

/* Hears of each extent, and fails if the pass must end. */
typedef bool census_step_fn(void *context, struct error *err);

/* Also adds to page->totals. */
MUST_USE bool extent_census_take(struct repair_page *page, struct extent_census *out,
                                 census_step_fn *step, void *context, struct error *err);

/* Returns what all extents survive now, by taking off the failures since the census. The roster
 * must still be that of the census. */
struct protection extent_census_protection(const struct extent_census *census,
                                           const struct topology *topology);

/* As heal_plan_next, but an extent that waits for drives is a loss to be rescued if it also has
 * damaged shards here, since those may be intact in enough places. */
struct heal_step heal_step_of(const struct repair_page *page, const struct topology *topology,
                              const struct extent_row *extent);
/* Returns whether this node has a part in the step, and how many bytes the step writes in all. */
bool heal_step_is_own(const struct repair_page *page, const struct heal_step *step);
uint64_t heal_step_bytes(const struct heal_step *step, const struct extent_record *record);
