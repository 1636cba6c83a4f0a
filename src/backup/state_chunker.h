/* state_chunker.h: cuts the metadata into chunks as it arrives, and stores them in an archive. */
#pragma once

#include "src/backup/archive.h"

/* An archive's chunks are not collected by age, so all get this. */
#define ARCHIVE_STAMP_TS ((uint64_t)1)

struct state_chunker {
    struct chunk_store *chunk_store;
    GArray *shas; /* The backup's. */
    GString *uncut;
};

struct state_chunker state_chunker_begin(const struct archive *archive, struct backup *backup);
void state_chunker_release(struct state_chunker *pipeline);
/* Its context is the intake. */
MUST_USE bool state_chunker_add(struct slice bytes, void *context, struct error *err);
MUST_USE bool state_chunker_end(struct state_chunker *pipeline, struct error *err);
