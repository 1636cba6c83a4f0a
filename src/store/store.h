/* store.h: an ordered map on disk: snapshots, ranges and batches. The only user of LevelDB.
 * Invariants: After a crash or a power cut the store holds a prefix of its batches, and that
 *             prefix includes every batch written before the last store_sync.
 *             Damage is never taken for an absent row. It is reported, as corruption.h says.
 *             A failed write ends the process: LevelDB would accept later ones and lose them.
 * Threads:    Any. Writes may stall behind a compaction, so an event loop makes none. */
#pragma once

#include <stdatomic.h>

#include "src/base/arena.h"
#include "src/base/error.h"

/* Every key is below this. */
#define STORE_KEYS_END SLICE("\xff")
/* Rows that say something of this copy alone. */
#define STORE_LOCAL_PREFIX SLICE("!local|")

struct store;
struct snapshot;
struct scan;
struct batch;

struct store_settings {
    bool create; /* If there is no database, or only the remains of one. */
    size_t write_buffer_bytes;
};

MUST_USE bool store_open(const char *path, struct store_settings settings, struct store **out,
                         struct error *err);
/* Syncs. Accepts NULL. */
void store_close(struct store *store);

const char *store_path(const struct store *store);

struct snapshot *store_snapshot(struct store *store);
/* While it is frozen, new snapshots show what it held at the freeze. The one writer calls this. */
void store_freeze(struct store *store, bool is_frozen);
/* Reads whatever is newest at each call. It belongs to the store. */
struct snapshot *store_latest(struct store *store);
/* Adds a holder, which releases it too. */
void snapshot_share(struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);
typedef struct snapshot snapshot_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(snapshot_t, snapshot_release)

/* *out is absent if the key is, and otherwise lives as long as the arena. */
MUST_USE bool snapshot_get(struct snapshot *snapshot, struct slice key, struct arena *arena,
                           struct slice *out, struct error *err);
/* The same, for a row that most requests read. The snapshot keeps a few of those. */
MUST_USE bool snapshot_get_often(struct snapshot *snapshot, struct slice key, struct arena *arena,
                                 struct slice *out, struct error *err);

/* Covers [begin, end). `end` must outlive the scan. */
struct scan *scan_open(struct snapshot *snapshot, struct slice begin, struct slice end);
/* The same from the last row to the first. Here `begin` must outlive the scan. */
struct scan *scan_open_reversed(struct snapshot *snapshot, struct slice begin, struct slice end);
/* The slices last until the next call. After a false, ask scan_status why. */
bool scan_next(struct scan *scan, struct slice *key, struct slice *value);
/* For a rescue: it goes on after a damaged block. That block's rows are then absent, or as they
 * once were, and scan_status fails in the end. */
void scan_skip_damage(struct scan *scan);
/* Makes the next row the first at or after `key`. */
void scan_seek(struct scan *scan, struct slice key);
MUST_USE bool scan_status(struct scan *scan, struct error *err);
void scan_close(struct scan *scan);
typedef struct scan scan_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scan_t, scan_close)

/* Reads about a MiB of rows from `next` on, which checks the blocks that hold them, and moves that
 * on. Sets *bytes to 0 at the end. */
MUST_USE bool store_verify_step(struct store *store, GString *next, size_t *bytes,
                                struct error *err);
MUST_USE bool store_verify(struct store *store, struct error *err);

struct batch *batch_new(void);
void batch_put(struct batch *batch, struct slice key, struct slice value);
/* `value_len` is the size of what goes, as far as it is known: store_compact_if_due goes by it. */
void batch_delete(struct batch *batch, struct slice key, size_t value_len);
void batch_free(struct batch *batch);
typedef struct batch batch_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch_t, batch_free)

/* Atomic, and visible on return. It survives kill -9 at once, and power loss after store_sync. */
void store_write(struct store *store, struct batch *batch);
void store_sync(struct store *store);

/* Drops the deleted rows of [begin, end), which slow every scan that crosses them. */
void store_compact(struct store *store, struct slice begin, struct slice end);
/* The same in steps, and sure to reach the newest rows. Fails if the disk lacks the room. Gives up
 * when *stop is set. */
MUST_USE bool store_purge(struct store *store, struct slice begin, struct slice limit,
                          const atomic_bool *stop, struct error *err);
/* Roughly what the range takes in tables, deleted rows included. */
uint64_t store_range_bytes(struct store *store, struct slice begin, struct slice end);
/* The free disk that a flush and a compaction may need. */
uint64_t store_room_bytes(struct store *store);
/* Purges everything once deleted rows are a good part of the store, so the cost stays in
 * proportion to the deletes. */
MUST_USE bool store_compact_if_due(struct store *store, const atomic_bool *stop, struct error *err);
