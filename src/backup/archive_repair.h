/* archive_repair.h checks the older backups that an archive keeps, and fetches again the chunks
 * that they lack.
 *
 * Invariants: A backup that cannot be repaired is logged, and does not stop the repair of the rest.
 *
 * Threads: One thread at a time may use an archive. */
#pragma once

#include "src/backup/catalog.h"
#include "src/backup/chunk_transfer.h"

/* Skips the backups that are marked surplus, and the newest, whose chunks were just transferred.
 * `source` says where chunks come from. Appends the id of each backup that is still not whole to
 * `broken`, as uint64_t. */
MUST_USE bool archive_repair(const struct archive *archive, const struct catalog *catalog,
                             struct chunk_transfer *source, GArray *broken, struct error *err);
