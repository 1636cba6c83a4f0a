/* archive_stacking.h moves a backup's chunks from the archive's packs into its extents, with
 * repack's own jobs. It takes each bucket's uploads in the order of their time, and fetches what
 * the archive lacks as it goes, so that only one job's chunks lie in the packs at a time.
 *
 * Invariants: Some chunks are never moved: those of the metadata, encrypted ones, those of small
 * objects, and all that a backup of format level 1 needs, since an older build reads only packs.
 *
 * Threads: One thread at a time may use an archive. */
#pragma once

#include "src/backup/catalog.h"
#include "src/backup/chunk_transfer.h"

/* Opens archive->extents, unless all the backups have format level 1, and pins the chunks that must
 * stay in packs. `newest` is the backup that is being taken. */
MUST_USE bool archive_stacking_begin(struct archive *archive, const struct catalog *catalog,
                                     const struct backup *newest, struct error *err);
/* Adds to source->copied_bytes. It leaves to chunk_transfer_run the chunks that are never moved,
 * those that the disk has no room to move, and the counting of what is missing. */
MUST_USE bool archive_stacking_run(const struct archive *archive, const struct backup *backup,
                                   struct chunk_transfer *source, struct error *err);
/* Returns the space of the chunks that now lie in the archive twice. */
MUST_USE bool archive_stacking_end(const struct archive *archive, struct error *err);
