/* expiry_removal.h removes those of a page's candidates that are still due.
 *
 * Invariants: Each commit checks every row that decides whether the candidate is due: the bucket's
 * record, which changes with its rules, the version's own row, and the key's manifest row and line
 * row.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/object/lifecycle/expiry.h"
#include "src/object/lifecycle/expiry_page.h"

/* Skips a candidate that has changed, gone or been locked. That is not a failure. */
MUST_USE bool expiry_remove(const struct expiry *expiry, const struct expiry_page *page,
                            struct error *err);
/* Fails with ERR_UNAVAILABLE if the pass must stop. */
MUST_USE bool expiry_require_running(const struct expiry *expiry, struct error *err);
