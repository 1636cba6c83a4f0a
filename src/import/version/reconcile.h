/* reconcile.h brings one key up to date with what the source lists for it, the newest version
 * first, and notes all that could not come.
 *
 * Invariants: One version that fails keeps no other from coming.
 *
 * Threads: Any thread may call these functions, with a link of its own. They lock the key. */
#pragma once

#include "src/import/version/placement.h"

/* The entries are of one key, in the source's order. Returns the ceiling for the next ones. */
uint64_t reconcile_listed(struct import_link *link, const struct import_bucket *bucket,
                          const struct source_entry *entries, size_t count, uint64_t ceiling,
                          struct findings *findings);
/* Lists the key's newest versions first. Returns false if it leaves something for a pass to do or
 * to report. */
bool reconcile_changed(struct import_link *link, const struct import_bucket *bucket,
                       struct slice key);
