/* amend.h brings later changes of an imported version's tags, retention and legal hold.
 *
 * Invariants: A change that was made in Talus is never undone, and a retention in compliance mode
 * is never shortened.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/import/version/ledger.h"

/* Tries once. It asks the source only if there may be a change. */
MUST_USE bool amend_version(struct import_link *link, const struct import_bucket *bucket,
                            const struct source_entry *entry, const struct ledger_row *row,
                            struct error *err);
