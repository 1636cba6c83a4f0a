/* chunk_store.h: the chunks on this node's disk, by SHA-256. It knows nothing of references.
 * Invariants: A chunk's written_at only rises while the chunk is held.
 *             A read gives the stored bytes or an error.
 * Threads:    Any. Every call may block on the disk. */
#pragma once

#include "src/chunk/chunk.h"
#include "src/pack/index.h"
#include "src/pack/pack.h"

struct chunk_store;

/* Keeps packs/ and index/ in `folder`. */
MUST_USE bool chunk_store_open(const char *folder, bool create, struct chunk_store **out,
                               struct error *err);
/* Accepts NULL. */
void chunk_store_close(struct chunk_store *chunk_store);

enum {
    ANCHOR_CHUNKS_MAX = 1024
};

/* On success every chunk is intact on disk, with a written_at of at least `stamp_ts`, and both
 * survive power loss. It takes as much memory again as the chunks have bytes. */
MUST_USE bool chunk_store_anchor(struct chunk_store *chunk_store, const struct chunk *chunks,
                                 size_t count, uint64_t stamp_ts, struct error *err);
/* The same, but a chunk's bytes may be absent. That one is anchored only if it is held intact. */
MUST_USE bool chunk_store_anchor_some(struct chunk_store *chunk_store, const struct chunk *chunks,
                                      size_t count, uint64_t stamp_ts, bool *anchored,
                                      struct error *err);
/* By the index, which knows the damage that has been met. It reads no pack. */
bool chunk_store_holds(struct chunk_store *chunk_store, const struct sha256 *sha);
bool chunk_store_holds_damaged(struct chunk_store *chunk_store, const struct sha256 *sha);

/* Owns the bytes of the last chunk read, unless they went to the target of `pack`. Zeroed, it is
 * ready. */
struct stored_chunk_reader {
    struct pack_reader pack;
    char *room;
};

void stored_chunk_reader_release(struct stored_chunk_reader *reader);
void stored_chunk_reader_trim(struct stored_chunk_reader *reader);
/* *out is absent if the chunk is not held, and after a failure. */
MUST_USE bool chunk_store_read(struct chunk_store *chunk_store, struct stored_chunk_reader *reader,
                               const struct sha256 *sha, struct slice *out, struct error *err);

/* As index_list. */
MUST_USE bool chunk_store_list(struct chunk_store *chunk_store, const struct sha256 *after,
                               size_t limit, GArray *out, struct error *err);

/* Is asked about shas[position], if it is held, while no anchor can complete. */
typedef bool unlink_judge(size_t position, const struct indexed_chunk *indexed_chunk,
                          void *context);
MUST_USE bool chunk_store_unlink(struct chunk_store *chunk_store, const struct sha256 *shas,
                                 size_t count, unlink_judge *may_unlink, void *context,
                                 struct error *err);

/* Raises written_at in the index alone, and so not durably. It is no anchor. */
MUST_USE bool chunk_store_touch(struct chunk_store *chunk_store, const struct sha256 *shas,
                                size_t count, uint64_t stamp_ts, struct error *err);

/* Reads a chunk's row, and watches it if it is held. Any anchor of it ends the watch. */
MUST_USE bool chunk_store_watch(struct chunk_store *chunk_store, const struct sha256 *sha,
                                struct indexed_chunk *out, struct error *err);
/* Unlinks those that are still watched. */
MUST_USE bool chunk_store_drop_watched(struct chunk_store *chunk_store, const struct sha256 *shas,
                                       size_t count, size_t *dropped, struct error *err);
void chunk_store_unwatch_all(struct chunk_store *chunk_store);

/* Returns the space of unlinked chunks to the file system. Gives up when *stop is set. */
MUST_USE bool chunk_store_clean(struct chunk_store *chunk_store, const atomic_bool *stop,
                                struct error *err);

/* Whether so many chunks have been written anew that their older copies should go now. */
bool chunk_store_wants_cleaning(struct chunk_store *chunk_store);

/* As store_room_bytes, for the index. */
uint64_t chunk_store_room_bytes(struct chunk_store *chunk_store);

struct chunk_stats {
    uint64_t chunks;
    uint64_t stored_bytes;
    uint64_t newest_ts; /* No chunk ever had a higher written_at. */
    /* These count from the start of the process. */
    uint64_t deduplicated_bytes;
    uint64_t corrupt_reads;
    uint64_t damaged_copies; /* Each once, however often it is met. */
    uint64_t mended_copies;
    uint64_t returned_bytes;
    uint64_t moved_bytes;
};

struct chunk_stats chunk_store_stats(struct chunk_store *chunk_store);
