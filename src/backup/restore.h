/* restore.h creates the metadata and the chunk store of a new node from a backup, for `talus
 * restore`.
 *
 * Invariants: The counts are computed from the chunkref rows, so they are right even if the
 * original store's were wrong. The new store gets only the chunks that it references, in extents of
 * its own where the archive has them stacked. It is paused.
 *
 * Threads: One thread at a time may use an archive. */
#pragma once

#include "src/backup/chunk_transfer.h"

struct restore_target {
    const char *folder;
    uint64_t node_id;
    struct drive_set *drives; /* Open, and enabled if it has any but the built-in one. */
    size_t parity;
};

/* Creates meta/, packs/ and index/ in the folder, and the chunks on the drives, durably. Only the
 * result fields of *out are of use afterwards. */
MUST_USE bool restore_stores(const struct archive *archive, const struct backup *backup,
                             const struct restore_target *target, struct chunk_transfer *out,
                             struct error *err);
