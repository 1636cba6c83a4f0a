/* store_internal.h holds what the files that implement store.h share. Nothing else includes it.
 *
 * Threads: The comments in struct store say which lock guards each field. write_lock is taken
 * before snapshots_lock. */
#pragma once

#include <leveldb/c.h>

#include "src/store/corruption.h"
#include "src/store/row_cache.h"
#include "src/store/store.h"
#include "src/store/wal.h"

#define BEYOND_ALL_KEYS SLICE("\xff\xff")

enum {
    TABLE_BYTES = 8 * MIB,
};

struct snapshot {
    struct store *store;
    const leveldb_snapshot_t *handle;
    leveldb_readoptions_t *reads;
    GList link;
    uint64_t deleted_bytes; /* The store's deleted_bytes when the snapshot was taken. */
    uint64_t writes;        /* Likewise, its write_count. */
    size_t refs;
    struct amendments amendments; /* Zeroed, but in a view from snapshot_amend. */
};

struct store {
    char *path;
    size_t write_buffer_bytes;
    leveldb_t *db;
    leveldb_filterpolicy_t *filter;
    leveldb_cache_t *cache; /* The block cache, which is as large as the write buffer. */
    struct row_cache *rows;
    struct snapshot latest;

    GMutex snapshots_lock;        /* Guards these five. */
    struct snapshot *current;     /* Shared by all readers until the next write. */
    GQueue snapshots;             /* Oldest first. */
    struct snapshot *frozen;      /* What readers get while the store is frozen, or NULL. */
    uint64_t deleted_bytes;       /* Since the store was opened. */
    _Atomic uint64_t write_count; /* It may be read without the lock. */

    GMutex watch_lock; /* Guards the next field, and is held while it is called. */
    struct gap_watcher gap_watcher;

    GMutex expunge_lock;         /* Guards the next field, and is taken before the other locks. */
    GHashTable *expunged_tables; /* The numbers of tables that are known to hold no dead row. */

    GMutex write_lock; /* Guards all below. */
    leveldb_writeoptions_t *writes;
    leveldb_writebatch_t *empty_batch;
    struct wal wal;
    bool keeps_last_row;   /* See put_last_row. */
    uint64_t last_row_log; /* The value of wal.opened when that row was last written. */
    bool was_written;
    unsigned compactions;
    uint64_t garbage_bytes;
};

static inline void leveldb_free_at(char **ptr) {
    leveldb_free(*ptr);
}
#define AUTO_LEVELDB AUTO(leveldb_free_at) char *

/* Reports a failed read to corruption.h if LevelDB found corruption or the disk failed, but not if
 * the process only lacks a resource. Returns the error code to fail with. */
enum error_code store_report_failure(const char *path, const char *failure);

/* Notes that this thread's scan is passing a version of this row. */
void scan_note_sample(struct slice key);

/* Pass NULL to read the newest rows. */
leveldb_readoptions_t *store_read_options(const leveldb_snapshot_t *handle);
/* Makes the next store_snapshot take a new snapshot. Call it after each write, with the bytes that
 * the write deleted. */
void store_retire_snapshot(struct store *store, uint64_t deleted_bytes);
/* Subtracts `bytes` from the garbage counter, and writes the counter's row. */
void store_forget_garbage(struct store *store, uint64_t bytes);
void store_add_garbage(struct store *store, uint64_t bytes);

struct store_position {
    uint64_t writes; /* The store's write_count. */
    uint64_t logs;   /* It rises with each flush. */
    uint64_t garbage_bytes;
};

/* Ends the process if a flush or a compaction has failed. */
struct store_position store_position(struct store *store);
bool store_has_snapshot_before(struct store *store, uint64_t writes);
/* Moves the rows of the write-ahead log into a table, and removes that log. */
void store_flush(struct store *store);
/* Writes the row again as it is, or deletes it again if it is absent. */
MUST_USE bool store_touch(struct store *store, struct slice key, struct error *err);
