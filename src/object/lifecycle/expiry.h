/* expiry.h: applies one bucket's lifecycle rules, page by page.
 * Invariants: Each removal is decided again in its own transaction, from the rules, the versions
 *             and the time as they are then. So any number of passes may run at once.
 *             It bypasses no lock, and never puts a delete marker on another. */
#pragma once

#include "keys/records/lifecycle_due.h"
#include "src/base/metrics.h"
#include "src/object/bucket.h"

struct expiry {
    const struct objects *objects;
    size_t page_rows;
    /* Is asked before each page and each commit. */
    bool (*must_stop)(void *context);
    void *context;
    counter_t *removed; /* By enum subject_kind. */
};

/* Goes on from the stored position to the bucket's end, by the rules that each page finds.
 * Succeeds if the bucket is gone, and fails with ERR_UNAVAILABLE if it must stop. */
MUST_USE bool expiry_run(const struct expiry *expiry, const struct bucket *bucket,
                         struct error *err);
