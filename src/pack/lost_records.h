/* lost_records.h: marks the index's rows whose records are lost, so that repair fetches them again.
 * Invariants: A mark deletes nothing, and goes once the record is found intact after all.
 * Threads:    Any. */
#pragma once

#include "src/pack/index.h"

/* Marks the row if it still points there. Sets *is_new if it had no mark. */
MUST_USE bool lost_records_mark(struct index *index, const struct sha256 *sha,
                                struct pack_range pack_range, bool *is_new, struct error *err);
MUST_USE bool lost_records_unmark(struct index *index, const struct sha256 *sha,
                                  struct pack_range pack_range, struct error *err);
/* At a start: marks the rows of the packs that are missing or cut short. It reads no pack. */
MUST_USE bool lost_records_find(struct index *index, const char *folder, struct error *err);
