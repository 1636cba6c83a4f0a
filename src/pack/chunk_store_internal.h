/* chunk_store_internal.h: what the files behind blobs.h and verify.h share. */
#pragma once

#include "src/chunk/sha_set.h"
#include "src/pack/chunk_store.h"
#include "src/pack/cleaner.h"

struct blobs {
    char *folder;
    struct floor floor;
    struct index *index;
    struct appender *appender;
    struct cleaner cleaner;
    struct sha_set watched; /* Not anchored since blobs_watch. */
    counter_t deduplicated_bytes;
    counter_t superseded_bytes; /* Of older copies, since the last cleaning began. */
    counter_t corrupt_reads;
    counter_t damaged_copies;
    counter_t mended_copies;
};

/* Leaves out->extent nowhere if the chunk is not held. Fails with ERR_CORRUPT if it is damaged,
 * and marks it. */
MUST_USE bool blobs_find_record(struct blobs *blobs, struct pack_reader *reader,
                                const struct sha256 *sha, struct record *out, struct error *err);
void blobs_note_damage(struct blobs *blobs, const struct sha256 *sha, struct extent extent);
