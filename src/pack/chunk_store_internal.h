/* chunk_store_internal.h: what the files behind blobs.h and verify.h share. */
#pragma once

#include "src/chunk/sha_set.h"
#include "src/pack/chunk_store.h"
#include "src/pack/cleaner.h"

struct chunk_store {
    char *folder;
    struct pack_watermark pack_watermark;
    struct index *index;
    struct appender *appender;
    struct cleaner cleaner;
    struct sha_set watched; /* Not anchored since chunk_store_watch. */
    counter_t deduplicated_bytes;
    counter_t superseded_bytes; /* Of older copies, since the last cleaning began. */
    counter_t corrupt_reads;
    counter_t damaged_copies;
    counter_t mended_copies;
};

/* Leaves out->extent nowhere if the chunk is not held. Fails with ERR_CORRUPT if it is damaged,
 * and marks it. */
MUST_USE bool chunk_store_find_record(struct chunk_store *chunk_store, struct pack_reader *reader,
                                      const struct sha256 *sha, struct record *out,
                                      struct error *err);
void chunk_store_note_damage(struct chunk_store *chunk_store, const struct sha256 *sha,
                             struct pack_range pack_range);
