/* extent_record.h defines the rows that say where repacked chunks lie. A chunk's count record names
 * a stack, the stack's row names an extent, and the extent's row names the drives of its shards.
 *
 * Invariants: A stack keeps its id when it is rewritten, so the counts of its older chunks need not
 * change. An extent's id is never used again. The counts of dead chunks and bytes are only hints:
 * a chunk is alive in a stack exactly while its count record names that stack.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/schema/value.h"
#include "src/base/hash/checksum.h"

enum {
    STACK_CHUNKS_MAX = 256,
    STACK_PLAIN_MAX = 8 * MIB,
    /* Leaves room for the header, and for layers that zstd has made slightly larger. */
    STACK_STORED_MAX = STACK_PLAIN_MAX + 128 * KIB,
    /* An extent takes no further stack once it has this many bytes. */
    EXTENT_FULL_BYTES = 16 * MIB,
    EXTENT_BYTES_MAX = EXTENT_FULL_BYTES + STACK_STORED_MAX,
    EXTENT_STACKS_MAX = 1024,
};

/* Where a stack lies. */
struct stack_place {
    uint64_t extent;
    uint32_t offset;
    uint32_t header_len;
    uint32_t len; /* With the header. */
};

static inline bool stack_place_equal(struct stack_place a, struct stack_place b) {
    return a.extent == b.extent && a.offset == b.offset;
}

struct stack_record {
    struct stack_place place;
    uint32_t chunks;
    uint32_t dead_chunks;
    uint32_t plain_bytes;
    uint32_t top_chunks;
    uint32_t top_bytes; /* As stored. */
    /* How much more the stack would take if every layer compressed only as well as the top. */
    uint32_t similarity_saving;
};

struct slice stack_record_encode(struct arena *arena, const struct stack_record *record);
MUST_USE bool stack_record_decode(struct slice value, struct stack_record *out, struct error *err);
/* Estimates the dead bytes, as the dead chunks' share of the stack. */
uint64_t stack_record_dead_bytes(const struct stack_record *record);

enum {
    DATA_SHARDS_MAX = 8,
    SHARDS_MAX = 16,
};

struct shard {
    uint64_t drive;
    uint32_t crc;
    bool is_damaged; /* Its node has found the file missing or wrong. */
};

/* Any `data_shards` of the shards give the extent back. With one data shard, all are the same
 * bytes, so their number may change. Otherwise it never does. */
struct shard_layout {
    size_t data_shards;
    size_t count; /* The data shards come first, and then the parity. */
    struct shard shards[SHARDS_MAX];
};

struct extent_record {
    uint64_t generation; /* Of the bucket that its stacks belong to. */
    uint32_t size;
    uint32_t shard_size; /* Data shard i has the extent's bytes from i times this on. */
    struct shard_layout layout;
    /* A u64 for each stack that it was written with. Some may have moved on or died since. */
    struct slice stack_ids;
};

struct slice extent_record_encode(struct arena *arena, const struct extent_record *record);
MUST_USE bool extent_record_decode(struct slice value, struct extent_record *out,
                                   struct error *err);

/* Returns which shard lies at this position of the layout. All copies are shard 0. */
static inline size_t shard_index_at(const struct shard_layout *layout, size_t position) {
    return layout->data_shards == 1 ? 0 : position;
}

/* Returns the position of the shard on this drive, or SHARDS_MAX if the layout has none there. */
size_t shard_position_on(const struct shard_layout *layout, uint64_t drive);
bool shard_layout_has_damage(const struct shard_layout *layout);

/* This row is a number: how many count records name a stack. */
#define STACKED_CHUNKS_KEY SLICE("!repack|chunks")

/* A row of FAMILY_WASTE is counters, so that transactions can add to it without conflict. */
enum waste_field {
    WASTE_DEAD_BYTES,
    /* The timestamp of the first death, inverted so that txn_max keeps the earliest. */
    WASTE_INVERTED_TS,
};

struct slice sketch_key(struct arena *arena, uint64_t generation, uint64_t feature);
struct slice sketch_row_encode(struct arena *arena, const struct sha256 *sha);
MUST_USE bool sketch_row_decode(struct slice value, struct sha256 *out, struct error *err);
