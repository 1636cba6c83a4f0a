/* prune.h: deletes an archive's surplus backups, and the chunks that only they needed.
 * Invariants: Nothing goes unless the metadata of every backup that stays has been read whole, and
 *             the index holds all its chunks undamaged. The caller has read those chunks. */
#pragma once

#include "src/backup/catalog.h"

MUST_USE bool prune(const struct archive *archive, const struct catalog *catalog, uint64_t *deleted,
                    struct error *err);
