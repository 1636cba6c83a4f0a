/* archive_chunks.h: opens an archive's chunks, and finds those that have rotted.
 * Invariants: Only the packs are believed. The index and the floor follow from them, and are made
 *             anew if they are damaged. */
#pragma once

#include "src/backup/archive.h"
#include "src/pack/verify.h"

/* Sets archive->blobs to those in `folder`, which is the archive's own or a stand-in for it. */
MUST_USE bool archive_chunks_open(struct archive *archive, const char *folder, struct error *err);
/* The same in its own folder, which may have no packs yet. It then reads every chunk from the
 * disk, so that chunk_store_holds is false for each that has rotted. */
MUST_USE bool archive_chunks_open_to_write(struct archive *archive, struct verification *out,
                                           struct error *err);
/* Reads the chunks that were written since the verification ended. Fails with ERR_CORRUPT if one
 * is damaged. */
MUST_USE bool archive_chunks_read_back(const struct archive *archive,
                                       struct verification *verification, struct error *err);
