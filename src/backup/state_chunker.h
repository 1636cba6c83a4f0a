/* state_chunker.h cuts a backup's stream of metadata into chunks as it arrives, and stores them in
 * an archive.
 *
 * Threads: A chunker belongs to one thread. */
#pragma once

#include "src/backup/archive.h"

/* The stamp of every new chunk in an archive. It is constant, since an archive does not collect
 * chunks by age. */
#define ARCHIVE_STAMP_TS ((uint64_t)1)

struct state_chunker {
    struct chunk_store *chunk_store;
    GArray *shas; /* The backup's `state`, which it owns. */
    GString *uncut;
};

struct state_chunker state_chunker_begin(const struct archive *archive, struct backup *backup);
void state_chunker_release(struct state_chunker *chunker);
/* `context` is the struct state_chunker. */
MUST_USE bool state_chunker_add(struct slice bytes, void *context, struct error *err);
MUST_USE bool state_chunker_end(struct state_chunker *chunker, struct error *err);
