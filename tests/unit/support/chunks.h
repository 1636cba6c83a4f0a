/* chunks.h: single chunks on the test's node, below the level of objects. */
#pragma once

#include "tests/unit/support/node.h"

enum {
    /* Too large to be inline and too small to be cut: an object of this size is one chunk. */
    ONE_CHUNK = 20 * KIB
};

struct chunk chunk_of(struct slice bytes);
/* Of ONE_CHUNK bytes. */
struct chunk some_chunk(uint32_t variety);
/* Anchors distinct chunks of `len` bytes at the current time. */
struct chunk *anchor_many(size_t count, size_t len);
void anchor_at(struct chunk chunk, uint64_t stamp_ts);
/* Anchors at the current time, and returns that. */
uint64_t anchor(struct chunk chunk);

enum verdict add_anchored(struct chunk chunk, uint64_t anchor_ts);
enum verdict add_copied(struct chunk chunk);
enum verdict remove_reference(struct chunk chunk);
/* Leaves it on disk with a count of zero, and returns its queue entry. */
struct queue_entry queue_chunk(struct chunk chunk);

/* Whatever the counts say. */
void force_unlink(struct chunk chunk);
void clean_packs(void);

/* Its extent is nowhere if the node does not hold it. */
struct indexed_chunk find_blob(struct chunk chunk);
bool is_held(struct chunk chunk);
/* Asserts that what it can read has that SHA-256. */
bool chunk_is_readable(const struct sha256 *sha);
/* Inverts one byte of its record. */
void damage_record(struct chunk chunk, size_t offset);
const char *path_of_pack(uint32_t pack);
/* By st_blocks. */
uint64_t pack_disk_bytes(void);
/* Closes the node, removes its index and opens it again. */
void lose_index(void);
