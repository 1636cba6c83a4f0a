/* expiry.h applies one bucket's lifecycle rules, page by page. expiry_page.h finds a page's
 * candidates, and expiry_removal.h removes them.
 *
 * Invariants: Each removal is decided again in its own transaction, from the rules, the versions
 * and the time as they are then. So any number of passes may run at once. A pass never bypasses
 * object lock, and never puts a delete marker on top of another.
 *
 * Threads: Any thread may call expiry_run. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/base/metrics.h"
#include "src/object/bucket.h"

struct expiry {
    const struct objects *objects;
    size_t page_rows;
    /* Is called before each page and each commit. */
    bool (*must_stop)(void *context);
    void *context;
    counter_t *removed; /* An array of counters, indexed by enum subject_kind. */
};

/* Continues from the stored position to the end of the bucket, and reads the rules again for each
 * page. Succeeds if the bucket is gone, and fails with ERR_UNAVAILABLE if must_stop returns
 * true. */
MUST_USE bool expiry_run(const struct expiry *expiry, const struct bucket *bucket,
                         struct error *err);
