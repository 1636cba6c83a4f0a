/* archive_chunks.h opens the chunk store of an archive, and finds the chunks that have rotted on
 * its disk.
 *
 * Invariants: Only the packs are trusted. The index and the pack watermark follow from them, and
 * are made anew if they are damaged.
 *
 * Threads: One thread at a time may use an archive. */
#pragma once

#include "src/backup/archive.h"
#include "src/pack/verify.h"

/* Opens archive->chunk_store in `folder`, which is the archive's own or a read-only mirror of
 * it. */
MUST_USE bool archive_chunks_open(struct archive *archive, const char *folder, struct error *err);
/* Opens archive->chunk_store in the archive's own folder, which may have no packs yet. It then
 * reads every chunk from the disk, so that chunk_store_holds is false for each that has rotted. */
MUST_USE bool archive_chunks_open_to_write(struct archive *archive, struct verification *out,
                                           struct error *err);
/* Reads the chunks that were written since the verification ended. Fails with ERR_CORRUPT if any of
 * them is damaged. */
MUST_USE bool archive_chunks_read_back(const struct archive *archive,
                                       struct verification *verification, struct error *err);
