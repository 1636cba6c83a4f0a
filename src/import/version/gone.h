/* gone.h finds the imported versions that the source no longer lists. It counts them, or with
 * --delete removes them.
 *
 * Invariants: A listing alone removes nothing: the source must say of each version that it has no
 * such one. A version that Talus has changed or that is locked stays.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/import/version/ledger.h"

struct gone_search {
    const struct import_bucket *bucket;
    const struct source_page *listed; /* What the source lists for these rows of the ledger. */
    struct slice begin;
    struct slice end;
    bool deletes;
};

void gone_find(struct import_link *link, const struct gone_search *search,
               struct findings *findings);
