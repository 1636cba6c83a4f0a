/* store_internal.h: what the files behind store.h share. */
#pragma once

#include <leveldb/c.h>

#include "src/store/corruption.h"
#include "src/store/store.h"
#include "src/store/wal.h"

enum {
    TABLE_BYTES = 8 * MIB,
    KEPT_ROWS = 32,
};

struct snapshot {
    struct store *store;
    const leveldb_snapshot_t *frozen;
    leveldb_readoptions_t *reads;
    GList link;
    uint64_t deleted_bytes; /* The store's when it was taken. */
    size_t holders;
    _Atomic(struct kept_row *) kept[KEPT_ROWS]; /* By the key's CRC. A slot is filled once. */
};

struct store {
    char *path;
    size_t write_buffer_bytes;
    leveldb_t *db;
    leveldb_filterpolicy_t *filter;
    leveldb_cache_t *cache; /* Of blocks. It is as large as the write buffer. */
    struct snapshot latest;

    GMutex snapshots_lock;    /* Guards these four. */
    struct snapshot *current; /* Shared by all who ask until the next write. */
    GQueue snapshots;         /* Oldest first. */
    struct snapshot *shown;   /* While the store is frozen. */
    uint64_t deleted_bytes;   /* Since the open. */

    GMutex write_lock; /* Guards all below. */
    leveldb_writeoptions_t *writes;
    leveldb_writebatch_t *empty_batch;
    struct wal wal;
    bool was_written;
    unsigned compactions;
    uint64_t garbage_bytes;
};

static inline void leveldb_free_at(char **ptr) {
    leveldb_free(*ptr);
}
#define AUTO_LEVELDB AUTO(leveldb_free_at) char *

/* Reports a failed read as corruption, unless it is the process that lacks something. Returns the
 * code for its error. */
enum error_code store_note_failure(const char *path, const char *failure);

/* `frozen` is NULL for the newest rows. */
leveldb_readoptions_t *store_read_options(const leveldb_snapshot_t *frozen);
/* Call after each write, with what it deleted. */
void store_retire_snapshot(struct store *store, uint64_t deleted_bytes);
void store_forget_garbage(struct store *store, uint64_t bytes);
