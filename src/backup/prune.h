/* prune.h: deletes an archive's older backups, and the chunks that only they needed.
 * Invariants: Nothing goes unless the metadata of every backup that stays has been read whole. */
#pragma once

#include "src/backup/archive.h"

/* `keep` is at least 1. */
MUST_USE bool prune(const struct archive *archive, uint64_t keep, uint64_t *deleted,
                    struct error *err);
