/* lost_records.h marks as damaged the index rows whose records are missing or corrupt, so that
 * repair fetches those chunks again.
 *
 * Invariants: Marking deletes nothing. A mark is cleared if the record is later found intact.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/pack/mirror_table.h"

/* Marks the chunk's row if it still points at `range`. Sets *is_new to whether this call added the
 * mark. */
MUST_USE bool lost_records_mark(struct index *index, const struct sha256 *sha,
                                struct pack_range range, bool *is_new, struct error *err);
MUST_USE bool lost_records_unmark(struct index *index, const struct sha256 *sha,
                                  struct pack_range range, struct error *err);
/* Marks the rows whose records lie in packs that the built-in drive lacks or has cut short. It
 * runs at a start, and looks only at the sizes of the files. */
MUST_USE bool lost_records_find(struct mirror_table *table, struct error *err);
