/* archive_repair.h: checks the older backups that an archive keeps, and fetches the chunks that
 * they lack. Invariants: One that cannot be mended is logged, and does not stop the rest. */
#pragma once

#include "src/backup/catalog.h"
#include "src/backup/chunk_transfer.h"

/* Covers all but the surplus and the newest, which was just gathered. `source` says where chunks
 * come from. Appends the id of each that is still not whole to `broken`, as uint64_t. */
MUST_USE bool archive_repair(const struct archive *archive, const struct catalog *catalog,
                             struct gathering *source, GArray *broken, struct error *err);
