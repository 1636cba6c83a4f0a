/* chunk_store.h stores the chunks on this node's disk and finds them by SHA-256. It is the entry
 * point to src/pack/, and ties together the pack files, their index, the appender and the cleaner.
 * It knows nothing of references: its callers decide which chunks to unlink.
 *
 * Invariants: A chunk's stamp (written_at) only rises while the chunk is held. A read gives the
 * stored bytes or an error.
 *
 * Threads: Any thread may call these functions. Every call may block on the disk. */
#pragma once

#include "src/chunk/chunk.h"
#include "src/drive/drive_set.h"
#include "src/pack/index.h"
#include "src/pack/pack.h"
#include "src/pack/record_batch.h"

struct chunk_store;

/* Keeps packs/ and index/ in `folder`. */
MUST_USE bool chunk_store_open(const char *folder, bool create, struct chunk_store **out,
                               struct error *err);
/* Keeps index/ in `folder`, and the packs on the drives, which must outlive the store. */
MUST_USE bool chunk_store_open_on(const char *folder, struct drive_set *drives, bool create,
                                  struct chunk_store **out, struct error *err);
/* Accepts NULL. */
void chunk_store_close(struct chunk_store *chunk_store);

enum {
    ANCHOR_CHUNKS_MAX = 1024
};

/* On success every chunk is intact on disk with a stamp of at least `stamp_ts`, and both the bytes
 * and the stamp survive power loss. The call allocates as much memory as the chunks have bytes. */
MUST_USE bool chunk_store_anchor(struct chunk_store *chunk_store, const struct chunk *chunks,
                                 size_t count, uint64_t stamp_ts, struct error *err);
/* Like chunk_store_anchor, but a chunk's bytes may be absent. Such a chunk is anchored only if the
 * store already holds it intact. Sets anchored[i] to whether chunks[i] was anchored. */
MUST_USE bool chunk_store_anchor_some(struct chunk_store *chunk_store, const struct chunk *chunks,
                                      size_t count, uint64_t stamp_ts, bool *anchored,
                                      struct error *err);
/* As chunk_store_anchor_some. Sets *is_degraded if a chunk has fewer copies on this node than were
 * asked for, because drives are full or out of service. Chunks of `plain_bytes_min` or more are not
 * compressed. */
MUST_USE bool chunk_store_land(struct chunk_store *chunk_store, const struct chunk *chunks,
                               size_t count, uint64_t stamp_ts, size_t plain_bytes_min,
                               bool *anchored, bool *is_degraded, struct error *err);
/* Sets on how many drives a chunk is to lie, as far as the node has them. */
void chunk_store_set_copies(struct chunk_store *chunk_store, size_t copies);

/* These return whether the store holds an intact copy, or a damaged one. They consult only the
 * index and read no pack, so they know only of damage that has already been found. A copy on a
 * drive that is away counts as held until that drive is out. */
bool chunk_store_holds(struct chunk_store *chunk_store, const struct sha256 *sha);
bool chunk_store_holds_damaged(struct chunk_store *chunk_store, const struct sha256 *sha);

/* Owns the bytes of the last chunk read, unless they were read into `pack.target`. A zeroed struct
 * is ready for use. */
struct stored_chunk_reader {
    struct pack_reader pack;
    char *decompressed;
};

void stored_chunk_reader_release(struct stored_chunk_reader *reader);
void stored_chunk_reader_trim(struct stored_chunk_reader *reader);
/* *out is absent if the chunk is not held, and after a failure. Fails with ERR_UNAVAILABLE if a
 * drive that cannot be read now may have an intact copy. */
MUST_USE bool chunk_store_read(struct chunk_store *chunk_store, struct stored_chunk_reader *reader,
                               const struct sha256 *sha, struct slice *out, struct error *err);

/* Lists a page of the chunks held, as index_list does. */
MUST_USE bool chunk_store_list(struct chunk_store *chunk_store, const struct sha256 *after,
                               size_t limit, GArray *out, struct error *err);

/* Returns whether shas[position] may be unlinked. It is called only for chunks that are held, and
 * no anchor can complete while it runs. */
typedef bool unlink_filter_fn(size_t position, const struct indexed_chunk *row, void *context);
MUST_USE bool chunk_store_unlink(struct chunk_store *chunk_store, const struct sha256 *shas,
                                 size_t count, unlink_filter_fn *may_unlink, void *context,
                                 struct error *err);

/* Raises the chunks' stamps in the index only. That is not durable, so it does not count as an
 * anchor. */
MUST_USE bool chunk_store_touch(struct chunk_store *chunk_store, const struct sha256 *shas,
                                size_t count, uint64_t stamp_ts, struct error *err);

/* Reads a chunk's index row and, if the chunk is held, starts to watch it. Any anchor of the chunk
 * ends the watch. Repair uses this to drop only copies that no upload has anchored meanwhile. */
MUST_USE bool chunk_store_watch(struct chunk_store *chunk_store, const struct sha256 *sha,
                                struct indexed_chunk *out, struct error *err);
/* Unlinks those of the chunks that are still watched. */
MUST_USE bool chunk_store_drop_watched(struct chunk_store *chunk_store, const struct sha256 *shas,
                                       size_t count, size_t *dropped, struct error *err);
void chunk_store_unwatch_all(struct chunk_store *chunk_store);

/* Returns the space of unlinked chunks to the file system. Gives up when *stop is set. */
MUST_USE bool chunk_store_clean(struct chunk_store *chunk_store, const atomic_bool *stop,
                                struct error *err);

/* As chunk_store_clean, but leaves no byte of an unlinked chunk in any pack: see cleaner_purge. */
MUST_USE bool chunk_store_purge(struct chunk_store *chunk_store, const atomic_bool *stop,
                                struct error *err);

/* Returns whether enough chunks have been written again that the space of their older copies should
 * be returned now. */
bool chunk_store_wants_cleaning(struct chunk_store *chunk_store);

/* Returns the free disk space that the index may need: see store_room_bytes. */
uint64_t chunk_store_room_bytes(struct chunk_store *chunk_store);

/* A draining drive may be removed only when this is false. For a drive that is away, that is once
 * every chunk that it held has been written elsewhere or is no longer needed. */
bool chunk_store_needs_drive(struct chunk_store *chunk_store, const struct drive *drive);
/* Returns whether a drive has been away since the start. It may have chunks that the index lacks.
 */
bool chunk_store_has_unseen_drive(struct chunk_store *chunk_store);
/* Returns the bytes of the packs on that drive. Dead records count until they are cleaned. */
uint64_t chunk_store_drive_bytes(struct chunk_store *chunk_store, const struct drive *drive);

struct chunk_stats {
    uint64_t chunks;
    uint64_t stored_bytes;
    uint64_t newest_ts; /* No chunk ever had a higher written_at. */
    /* The least number of sound drives that hold any live pack, or SIZE_MAX if there is none. */
    size_t least_copies;
    uint64_t unhealed_bytes; /* Of the packs that lack copies, or lie on a draining drive. */
    /* These count from the start of the process. */
    uint64_t deduplicated_bytes;
    uint64_t corrupt_reads;
    uint64_t damaged_copies;  /* Counts a copy once, however often it is read. */
    uint64_t damaged_mirrors; /* Files of packs that lacked a record which another drive had. */
    uint64_t mended_copies;
    uint64_t returned_bytes;
    uint64_t moved_bytes;
};

struct chunk_stats chunk_store_stats(struct chunk_store *chunk_store);
