/* restore.h: makes the metadata and the chunks of a node from a backup.
 * Invariants: The counts are made from the chunkrefs, so they are right whatever they were.
 *             The store is paused. */
#pragma once

#include "src/backup/chunk_transfer.h"

/* Creates meta/, packs/ and index/ in the folder, durably. *out has the result alone. */
MUST_USE bool restore_stores(const struct archive *archive, const struct backup *backup,
                             const char *folder, struct gathering *out, struct error *err);
