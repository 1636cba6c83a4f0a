/* chunk_store_internal.h defines struct chunk_store for the files that implement chunk_store.h and
 * verify.h, and for the few outside src/pack/ that use the index or the cleaner directly.
 *
 * Threads: Any thread may call these functions. */
#pragma once

#include "src/chunk/sha_set.h"
#include "src/pack/chunk_store.h"
#include "src/pack/cleaner.h"

struct chunk_store {
    const char *folder;           /* Of the built-in drive's packs. */
    struct drive_set *own_drives; /* NULL if the caller gave the drives. */
    struct pack_watermark pack_watermark;
    struct index *index;
    struct mirror_table mirrors;
    struct appender *appender;
    struct cleaner cleaner;
    struct sha_set watched; /* The chunks not anchored since their chunk_store_watch. */
    /* unindexed_records.h keeps these two. */
    GMutex search_lock;
    atomic_bool is_searched;
    counter_t deduplicated_bytes;
    counter_t superseded_bytes; /* Of replaced copies, since the last cleaning began. */
    counter_t corrupt_reads;
    counter_t damaged_copies;
    counter_t mended_copies;
};

/* Reads the chunk's record. If the chunk is not held, it succeeds with out->pack_range.length set
 * to 0. If the record is damaged, it marks the index row and fails with ERR_CORRUPT. */
MUST_USE bool chunk_store_find_record(struct chunk_store *chunk_store, struct pack_reader *reader,
                                      const struct sha256 *sha, struct record *out,
                                      struct error *err);
void chunk_store_note_damage(struct chunk_store *chunk_store, const struct sha256 *sha,
                             struct pack_range pack_range);
