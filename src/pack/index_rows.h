/* index_rows.h encodes and decodes the keys and values of the local chunk index (index.h).
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/value.h"
#include "src/drive/drive_list.h"
#include "src/pack/index.h"

#define TOTALS_KEY SLICE("!local|totals")
#define CHECKED_KEY SLICE("!local|checked")

struct slice totals_encode(struct arena *arena, const struct index_totals *totals);
MUST_USE bool totals_decode(struct slice value, struct index_totals *out, struct error *err);

/* The value under this key is a number: how many bytes of the pack the index has seen. */
struct slice seen_key(struct arena *arena, uint32_t pack);

struct slice indexed_chunk_key(struct arena *arena, const struct sha256 *sha);
struct slice indexed_chunk_encode(struct arena *arena, const struct indexed_chunk *row);
/* An absent value decodes as a chunk that is not held, with a pack range of length 0. */
MUST_USE bool indexed_chunk_decode(struct slice key, struct slice value, struct indexed_chunk *out,
                                   struct error *err);

struct slice pack_range_key(struct arena *arena, uint32_t pack, uint32_t offset);
struct slice pack_range_encode(struct arena *arena, const struct indexed_chunk *row);
MUST_USE bool pack_range_decode(struct slice key, struct slice value, struct pack_range *pack_range,
                                struct sha256 *sha);

#define MIRROR_ROW_PREFIX SLICE("!local|mirrors|")

/* mirror_plan.h explains the flags. */
struct listed_mirror {
    uint64_t drive;
    bool is_known;
    bool is_whole;
    bool is_behind;
};

/* The drives that have a file of one pack. */
struct mirror_row {
    uint32_t pack;
    size_t count;
    struct listed_mirror mirrors[DRIVE_SLOTS];
};

struct slice mirror_row_key(struct arena *arena, uint32_t pack);
struct slice mirror_row_encode(struct arena *arena, const struct mirror_row *row);
MUST_USE bool mirror_row_decode(struct slice key, struct slice value, struct mirror_row *out,
                                struct error *err);
