/* extent_label.h defines the layout of a shard's file: a label, the shard's bytes, and a CRC for
 * each block of those. The label says all that is needed to use the shard without its row.
 *
 * Invariants: A block's CRC also covers its place and the file's id, so no block of another shard
 * or attempt passes for it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include <inttypes.h>

#include "keys/records/extent_record.h"
#include "src/base/codec.h"

#define EXTENT_ID_FORMAT "%016" PRIx64
#define EXTENT_SUFFIX "extent"

enum {
    LABEL_BYTES = 44,
    SHARD_BLOCK_BYTES = 4 * KIB,
    BLOCK_CRC_BYTES = 4,
};

/* A file's id is its extent's, whose last hex digit is 0, plus the shard's index. */
uint64_t extent_id_new(void);
static inline uint64_t extent_id_of_file(uint64_t file) {
    return file - file % SHARDS_MAX;
}

struct extent_name {
    char text[sizeof "0123456789abcdef." EXTENT_SUFFIX];
};
struct extent_name extent_file_name(uint64_t file);

struct extent_label {
    uint64_t id;         /* Of the file. */
    uint64_t generation; /* Of its bucket. */
    uint64_t written_at_ts;
    uint32_t size; /* Of the whole extent. */
    uint32_t shard_size;
    size_t data_shards;
    size_t parity_shards; /* 0 for copies, whose number may change. */
};

/* Returns the label, without a stamp, of the shard at this position of the row's layout. */
struct extent_label extent_label_of(uint64_t extent, const struct extent_record *record,
                                    size_t position);
/* Compares all but the stamps. */
bool extent_label_equal(const struct extent_label *first, const struct extent_label *second);
void extent_label_put(GString *out, const struct extent_label *label);
/* Takes LABEL_BYTES. Returns false, and zeroes *out, if they are not an intact label. */
bool extent_label_take(struct cursor *cursor, struct extent_label *out);

static inline size_t shard_block_count(size_t bytes) {
    return (bytes + SHARD_BLOCK_BYTES - 1) / SHARD_BLOCK_BYTES;
}
/* Where a block's CRC lies in the file. That of the block after the last is the file's end. */
static inline uint64_t shard_crc_offset(uint32_t shard_size, size_t block) {
    return (uint64_t)LABEL_BYTES + shard_size + block * BLOCK_CRC_BYTES;
}
uint32_t shard_block_crc(uint64_t file, size_t block, struct slice bytes);
/* `bytes` begin at that block, and `crcs` at its CRC. Checks the `i`th block of them. */
bool shard_block_is_intact(uint64_t file, size_t first_block, struct slice bytes, const char *crcs,
                           size_t i);
