/* expiry_removal.h: removes those of a page's candidates that are still due.
 * Invariants: The commit depends on all that the answer does: the bucket's record, which changes
 *             with its rules, the version's own row, and the key's current row and line. */
#pragma once

#include "src/object/lifecycle/expiry.h"
#include "src/object/lifecycle/expiry_page.h"

/* One that has changed, gone or been locked is left, and is no failure. */
MUST_USE bool expiry_remove(const struct expiry *expiry, const struct expiry_page *page,
                            struct error *err);
/* Fails with ERR_UNAVAILABLE if the pass must stop. */
MUST_USE bool expiry_may_go_on(const struct expiry *expiry, struct error *err);
