/* extent_repair.h repairs one extent. If this node owns it, it fetches a copy that it lacks or has
 * found damaged, and enters itself in the row. If not, it takes itself out of the row, after which
 * collection unlinks its file. repair.c calls it for each extent in a pass.
 *
 * Invariants: A fetched copy counts only if it matches the row's CRC. A node leaves a row, and a
 * drain ends, only once the row names every owner and each has just read its copy whole. If no node
 * has a whole copy, nothing is deleted, and repack is asked to save what it can.
 *
 * Threads: Only one thread on a node may repair at a time. */
#pragma once

#include "src/placement/extents/extent_rows.h"
#include "src/placement/repair/repair_page.h"

/* Adds to page->totals, and to page->lost_extents if no node has a whole copy. */
MUST_USE bool extent_repair(struct repair_page *page, const struct extent_row *extent,
                            struct error *err);
/* Counts as unclaimed the files on a draining node that have no row. Collection has yet to look
 * into them, and may find chunks that are needed. */
MUST_USE bool extent_repair_count_strays(struct repair_page *page, struct error *err);
