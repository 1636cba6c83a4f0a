/* store.h provides an ordered map on disk, with snapshots, range scans and atomic batches. It is
 * the only module that uses LevelDB. A node has two stores: the replicated metadata and its own
 * index of chunks.
 *
 * Invariants: After a crash or a power cut the store holds a prefix of its batches, and that prefix
 * includes every batch written before the last store_sync. Damage is never taken for an absent row:
 * it is reported through corruption.h. A failed write ends the process, because LevelDB would
 * accept later writes and lose them.
 *
 * Threads: Any thread may read and write. A write may stall behind a compaction, so an event loop
 * must not write. */
#pragma once

#include <stdatomic.h>

#include "src/base/arena.h"
#include "src/base/error.h"

/* Every key that a caller uses is below this. */
#define STORE_KEYS_END SLICE("\xff")
/* The prefix of rows that describe only this node's copy of the store. */
#define STORE_LOCAL_PREFIX SLICE("!local|")

struct store;
struct snapshot;
struct scan;
struct batch;

struct store_settings {
    bool create; /* Create a database if there is none, or only the remains of one. */
    size_t write_buffer_bytes;
};

MUST_USE bool store_open(const char *path, struct store_settings settings, struct store **out,
                         struct error *err);
/* Syncs. Accepts NULL. */
void store_close(struct store *store);

const char *store_path(const struct store *store);

struct snapshot *store_snapshot(struct store *store);
/* While the store is frozen, new snapshots show what it held when it was frozen. The caller must be
 * the store's only writer. */
void store_freeze(struct store *store, bool is_frozen);
/* Returns a pseudo-snapshot that reads whatever is newest at each call. It belongs to the store, so
 * do not release it. */
struct snapshot *store_latest(struct store *store);
/* Shows a reader changes that the store does not have yet. */
struct amendments {
    /* Returns whether the row is amended, and then sets *out as snapshot_get does. */
    bool (*get)(void *context, struct slice key, struct arena *arena, struct slice *out);
    /* A scan has begun, which sees no amendment. */
    void (*note_scan)(void *context);
    void *context;
};

/* Returns a view of `base`, which must outlive it. It lives in the arena, so do not release it. */
struct snapshot *snapshot_amend(struct snapshot *base, struct amendments amendments,
                                struct arena *arena);
/* Adds a reference, which needs a snapshot_release of its own. */
void snapshot_share(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);
typedef struct snapshot snapshot_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(snapshot_t, snapshot_release)

/* *out is absent if the key is, and otherwise lives as long as the arena. */
MUST_USE bool snapshot_get(struct snapshot *snapshot, struct slice key, struct arena *arena,
                           struct slice *out, struct error *err);
/* As snapshot_get, for a row that is likely to be read again soon, which the store caches. */
MUST_USE bool snapshot_get_cached(struct snapshot *snapshot, struct slice key, struct arena *arena,
                                  struct slice *out, struct error *err);

/* Covers [begin, end). `end` must outlive the scan. */
struct scan *scan_open(struct snapshot *snapshot, struct slice begin, struct slice end);
/* As scan_open, but from the last row to the first. Here `begin` must outlive the scan. */
struct scan *scan_open_reversed(struct snapshot *snapshot, struct slice begin, struct slice end);
/* The slices are valid until the next call. After a false result, scan_status tells an error from
 * the end of the range. */
bool scan_next(struct scan *scan, struct slice *key, struct slice *value);
/* Makes the scan go on past a damaged block, to rescue what is left. That block's rows are then
 * absent or have older values, and scan_status fails at the end. */
void scan_skip_damage(struct scan *scan);
/* Makes the next row the first at or after `key`. */
void scan_seek(struct scan *scan, struct slice key);
MUST_USE bool scan_status(struct scan *scan, struct error *err);
void scan_close(struct scan *scan);
typedef struct scan scan_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scan_t, scan_close)

/* Learns where scans lose time. Scans have stepped over about `mib` of deleted and overwritten rows
 * between these two keys. That is an estimate from samples, so a small gap is seldom reported. */
struct gap_watcher {
    void (*passed)(void *context, struct slice begin, struct slice end, unsigned mib);
    void *context;
};

/* Replaces the watcher, which may be zeroed. Once this returns, the old one gets no more calls. */
void store_watch_gaps(struct store *store, struct gap_watcher watcher);

/* Reads about a MiB of rows from the key `next` on, which verifies the blocks that hold them, and
 * advances `next`. Sets *bytes to 0 at the end of the store. */
MUST_USE bool store_verify_step(struct store *store, GString *next, size_t *bytes,
                                struct error *err);
MUST_USE bool store_verify(struct store *store, struct error *err);

struct batch *batch_new(void);
void batch_put(struct batch *batch, struct slice key, struct slice value);
/* `value_len` is the size of the deleted value, as far as it is known. store_compact_if_due uses it
 * to estimate the garbage. */
void batch_delete(struct batch *batch, struct slice key, size_t value_len);
void batch_free(struct batch *batch);
typedef struct batch batch_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch_t, batch_free)

/* Writes the batch atomically, and makes it visible before returning. The batch survives kill -9 at
 * once, and power loss after store_sync. */
void store_write(struct store *store, struct batch *batch);
void store_sync(struct store *store);

/* Drops the deleted rows of [begin, end), which slow every scan that crosses them. */
void store_compact(struct store *store, struct slice begin, struct slice end);
/* As store_compact, but works in steps, and is sure to reach the newest rows. Fails if the disk
 * lacks the room. Gives up when *stop is set. */
MUST_USE bool store_purge(struct store *store, struct slice begin, struct slice limit,
                          const atomic_bool *stop, struct error *err);
/* On success, no row that was deleted or overwritten before the call is left in the store's files,
 * but for keys that bounded a table, which LevelDB's MANIFEST keeps. It rewrites the tables that
 * overlap what was written since the last call, and all tables at the first call. Fails if the disk
 * lacks the room, if *stop is set, or if an older snapshot or scan outlasts `patience_ms`. */
MUST_USE bool store_expunge(struct store *store, uint64_t patience_ms, const atomic_bool *stop,
                            struct error *err);
/* Returns roughly the space that the range takes in tables, deleted rows included. */
uint64_t store_range_bytes(struct store *store, struct slice begin, struct slice end);
/* Returns the free disk space that a flush and a compaction may need. */
uint64_t store_room_bytes(struct store *store);
/* Purges the whole store once its deleted rows amount to half of its tables, so that the cost stays
 * in proportion to the deletes. */
MUST_USE bool store_compact_if_due(struct store *store, const atomic_bool *stop, struct error *err);
