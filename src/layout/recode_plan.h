/* recode_plan.h decides whether an extent is worth writing anew, in the geometry of a new one.
 *
 * Invariants: The new extent survives all that the old one would with its drives back, up to what
 * is promised. It also survives more, frees a draining drive or takes less disk. None of these
 * depends on which drives are full, so recoding never goes round in a circle.
 *
 * Threads: This function is pure, so any thread may call it. */
#pragma once

#include "src/layout/heal_rules.h"

struct recode_plan {
    bool is_due;
    bool is_needed;  /* As in a heal_step. */
    bool is_cheaper; /* Than the present geometry would be with the store's parity. */
    bool must_wait;  /* It would be due, but a drive that is briefly down may offer better. */
};

/* `tree` has the drives that pass drive_is_home. */
struct recode_plan recode_plan_of(const struct heal_rules *rules, struct drive_tree *tree,
                                  uint64_t extent);
