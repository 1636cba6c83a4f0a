/* prune.h deletes the backups that the catalog marks as surplus, and the chunks that only they
 * needed.
 *
 * Invariants: Nothing is deleted unless the metadata of every backup that stays has been read
 * whole, and the index or the extents hold all its chunks undamaged. The caller must have read
 * those chunks, so that the index knows of any damage.
 *
 * Threads: One thread at a time may use an archive. */
#pragma once

#include "src/backup/catalog.h"

MUST_USE bool prune(const struct archive *archive, const struct catalog *catalog, uint64_t *deleted,
                    struct error *err);
