/* walk.h goes through the listing of one bucket, and hands each key to the crew. It lists ahead, so
 * that a large object holds up no others.
 *
 * Invariants: At most WALK_PAGES_MAX pages are in memory. A page's checkpoint is stored once that
 * page and all before it are done.
 *
 * Threads: The pass's thread calls walk_bucket. */
#pragma once

#include "src/import/job/crew.h"

enum {
    WALK_PAGES_MAX = 8
};

struct walk_order {
    struct import_link *link;
    struct import_crew *crew;
    struct import_pass *pass;
    const struct import_bucket *bucket;
    const struct import_checkpoint *resumed; /* Or NULL, to start at the beginning. */
};

/* What `findings` holds is stored with the first page. It then gets the findings of the last page,
 * which the caller stores, and has_failures for all pages. Returns false if the listing has not
 * reached its end. */
bool walk_bucket(const struct walk_order *order, struct findings *findings);
