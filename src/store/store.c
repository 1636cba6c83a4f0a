/* store.c holds the part of store.h that opens a store and writes to it. */
#include "src/base/codec.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/log.h"
#include "src/store/store_internal.h"
#include "src/store/torn_log.h"

/* This row counts the bytes deleted since the whole store was last purged. It is stored so that a
 * restart forgets no garbage. */
#define GARBAGE_KEY SLICE("!local|garbage")

enum {
    OPEN_FILES = 500,
    BLOOM_BITS = 10,
};

struct batch {
    leveldb_writebatch_t *rows;
    GArray *cache_slots; /* Of uint32_t, one for each row. */
    uint64_t garbage_bytes;
};

static bool is_corruption(const char *failure) {
    return g_str_has_prefix(failure, "Corruption: ");
}

enum error_code store_report_failure(const char *path, const char *failure) {
    enum store_kind kind = store_kind_at(path);
    bool is_rebuild_due = (is_corruption(failure) || corruption_is_disk_error(failure)) &&
                          corruption_report(kind, failure);
    /* ERR_NO_QUORUM tells the client to try again, since another node has the metadata. A lost row
     * of the index needs no retry, because its chunk is fetched from another node. */
    return is_rebuild_due && kind == STORE_METADATA ? ERR_NO_QUORUM : ERR_CORRUPT;
}

/* Opening and compacting both read and write, and LevelDB's "IO error: PATH: REASON" does not say
 * whether a read or a write has failed. This reads the file again to find out. */
static bool names_unreadable_file(const char *failure) {
    struct slice path = slice_of(failure);
    if (!corruption_is_disk_error(failure) || !slice_take_prefix(&path, "IO error: "))
        return false;
    g_autofree char *name = g_strndup(path.ptr, (size_t)(strrchr(failure, ':') - path.ptr));
    AUTO_ARENA arena = {0};
    struct error err;
    return !uncached_load(name, &arena, &(struct slice){0}, &err) &&
           corruption_is_disk_error(err.cause);
}

static void report_write_failure(const struct store *store, const char *failure) {
    if (is_corruption(failure) || names_unreadable_file(failure))
        store_report_failure(store->path, failure);
}

static bool open_database(struct store *store, struct store_settings settings, struct error *err) {
    leveldb_options_t *options = leveldb_options_create();
    leveldb_options_set_create_if_missing(options, settings.create);
    /* Without this, LevelDB skips a damaged part of its log and goes on with what follows. */
    leveldb_options_set_paranoid_checks(options, true);
    leveldb_options_set_write_buffer_size(options, settings.write_buffer_bytes);
    leveldb_options_set_max_file_size(options, TABLE_BYTES);
    leveldb_options_set_max_open_files(options, OPEN_FILES);
    leveldb_options_set_cache(options, store->cache);
    /* The rows are full of hashes, which do not compress. */
    leveldb_options_set_compression(options, leveldb_no_compression);
    leveldb_options_set_filter_policy(options, store->filter);
    AUTO_LEVELDB failure = NULL;
    /* LevelDB would make a new database without the old tables, but replay the old log into it. */
    g_autofree char *current = g_build_filename(store->path, "CURRENT", NULL);
    if (settings.create && !g_file_test(current, G_FILE_TEST_EXISTS))
        leveldb_destroy_db(options, store->path, &failure);
    if (!failure)
        store->db = leveldb_open(options, store->path, &failure);
    leveldb_options_destroy(options);
    if (failure) {
        report_write_failure(store, failure);
        return error_set(err, ERR_INTERNAL, "open %s: %s", store->path, failure);
    }
    wal_open(&store->wal, store->path);
    return true;
}

/* The garbage counter is only a hint, so damage to it must not keep the store from opening. */
static void load_garbage(struct store *store) {
    AUTO_ARENA arena = {0};
    struct cursor cursor = {0};
    struct error ignored;
    if (snapshot_get(&store->latest, GARBAGE_KEY, &arena, &cursor.rest, &ignored))
        store->garbage_bytes = cursor_fixed(&cursor, 8);
}

bool store_open(const char *path, struct store_settings settings, struct store **out,
                struct error *err) {
    if (settings.create && !folder_create(path, err))
        return false;
    if (!torn_log_cut(path, err)) {
        store_report_failure(path, err->cause);
        return false;
    }
    struct store *store = g_new0(struct store, 1);
    store->path = g_strdup(path);
    store->write_buffer_bytes = settings.write_buffer_bytes;
    store->filter = leveldb_filterpolicy_create_bloom(BLOOM_BITS);
    store->cache = leveldb_cache_create_lru(settings.write_buffer_bytes);
    store->rows = row_cache_new();
    store->latest = (struct snapshot){.store = store, .reads = store_read_options(NULL)};
    store->writes = leveldb_writeoptions_create();
    store->empty_batch = leveldb_writebatch_create();
    store->expunged_tables = g_hash_table_new(NULL, NULL);
    store->keeps_last_row = store_kind_at(path) == STORE_METADATA;
    if (!open_database(store, settings, err)) {
        store_close(store);
        return false;
    }
    load_garbage(store);
    *out = store;
    return true;
}

void store_close(struct store *store) {
    if (!store)
        return;
    if (store->db) {
        store_freeze(store, false);
        store_retire_snapshot(store, 0);
        /* A damaged database refuses even the empty batch, and must still be readable. */
        if (store->was_written)
            store_sync(store);
        wal_close(&store->wal);
        leveldb_close(store->db);
    }
    leveldb_writebatch_destroy(store->empty_batch);
    leveldb_writeoptions_destroy(store->writes);
    leveldb_readoptions_destroy(store->latest.reads);
    leveldb_filterpolicy_destroy(store->filter);
    leveldb_cache_destroy(store->cache);
    row_cache_free(store->rows);
    g_hash_table_unref(store->expunged_tables);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const struct store *store) {
    return store->path;
}

struct batch *batch_new(void) {
    struct batch *batch = g_new0(struct batch, 1);
    batch->rows = leveldb_writebatch_create();
    batch->cache_slots = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return batch;
}

static void note_key(struct batch *batch, struct slice key) {
    g_array_append_vals(batch->cache_slots, &(uint32_t){row_cache_slot(key)}, 1);
}

void batch_put(struct batch *batch, struct slice key, struct slice value) {
    leveldb_writebatch_put(batch->rows, key.ptr, key.len, value.ptr, value.len);
    note_key(batch, key);
}

void batch_delete(struct batch *batch, struct slice key, size_t value_len) {
    leveldb_writebatch_delete(batch->rows, key.ptr, key.len);
    note_key(batch, key);
    /* The row, and the tombstone that hides it. */
    batch->garbage_bytes += 2 * key.len + value_len;
}

void batch_free(struct batch *batch) {
    leveldb_writebatch_destroy(batch->rows);
    g_array_unref(batch->cache_slots);
    g_free(batch);
}

static void write_rows(struct store *store, leveldb_writebatch_t *rows) {
    AUTO_LEVELDB failure = NULL;
    leveldb_write(store->db, store->writes, rows, &failure);
    if (!failure)
        return;
    /* A compaction that has met damage fails every later write. */
    report_write_failure(store, failure);
    log_fatal("write to %s: %s", store->path, failure);
}

/* Writes an empty batch to find out whether LevelDB has switched logs: see wal.h. */
static void follow_log(struct store *store) {
    write_rows(store, store->empty_batch);
    wal_follow(&store->wal);
}

static void put_garbage(struct store *store, struct batch *batch, uint64_t garbage_bytes) {
    char value[sizeof garbage_bytes];
    codec_store(value, garbage_bytes, sizeof value);
    batch_put(batch, GARBAGE_KEY, slice_at(value, sizeof value));
    store->garbage_bytes = garbage_bytes;
}

/* LevelDB's MANIFEST keeps the last key of every table that was ever flushed, until the next start.
 * That would often be an object's name, so each log gets a row above all others. No scan sees it.
 */
static void put_last_row(struct store *store, struct batch *batch) {
    if (!store->keeps_last_row || (store->last_row_log == store->wal.opened && !store->compactions))
        return;
    batch_put(batch, STORE_KEYS_END, SLICE(""));
    store->last_row_log = store->wal.opened;
}

static void write_batch(struct store *store, struct batch *batch) {
    follow_log(store);
    put_last_row(store, batch);
    for (size_t i = 0; i < batch->cache_slots->len; i++)
        row_cache_invalidate(store->rows, g_array_index(batch->cache_slots, uint32_t, i),
                             store->write_count + 1);
    write_rows(store, batch->rows);
    store_retire_snapshot(store, batch->garbage_bytes);
    store->was_written = true;
    wal_note_size(&store->wal);
}

void store_write(struct store *store, struct batch *batch) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->write_lock);
    if (batch->garbage_bytes)
        put_garbage(store, batch, store->garbage_bytes + batch->garbage_bytes);
    write_batch(store, batch);
}

void store_sync(struct store *store) {
    g_mutex_lock(&store->write_lock);
    follow_log(store);
    struct wal log = wal_retain(&store->wal);
    g_mutex_unlock(&store->write_lock);
    /* Outside the lock, so that writers go on meanwhile. */
    wal_sync(&log);
    wal_close(&log);
}

/* A compaction switches logs on its own thread, where follow_log cannot notice in time. Every batch
 * is therefore synced while a compaction runs. */
static void count_compaction(struct store *store, bool starts) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->write_lock);
    follow_log(store);
    wal_sync(&store->wal);
    store->compactions += starts ? 1 : -1;
    leveldb_writeoptions_set_sync(store->writes, store->compactions > 0);
}

void store_compact(struct store *store, struct slice begin, struct slice end) {
    count_compaction(store, true);
    leveldb_compact_range(store->db, begin.ptr, begin.len, end.ptr, end.len);
    count_compaction(store, false);
}

void store_forget_garbage(struct store *store, uint64_t bytes) {
    g_autoptr(batch_t) batch = batch_new();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->write_lock);
    put_garbage(store, batch, store->garbage_bytes - MIN(bytes, store->garbage_bytes));
    write_batch(store, batch);
}

void store_add_garbage(struct store *store, uint64_t bytes) {
    g_autoptr(batch_t) batch = batch_new();
    batch->garbage_bytes = bytes;
    if (bytes)
        store_write(store, batch);
}

struct store_position store_position(struct store *store) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->write_lock);
    follow_log(store);
    g_autoptr(GMutexLocker) readers = g_mutex_locker_new(&store->snapshots_lock);
    return (struct store_position){store->write_count, store->wal.opened, store->garbage_bytes};
}

/* LevelDB drops the request for a flush if it waits behind a stalled write, so this may ask again.
 */
void store_flush(struct store *store) {
    for (uint64_t logs = store_position(store).logs; store_position(store).logs == logs;)
        store_compact(store, BEYOND_ALL_KEYS, BEYOND_ALL_KEYS);
}

bool store_touch(struct store *store, struct slice key, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(batch_t) batch = batch_new();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->write_lock);
    struct slice value;
    if (!snapshot_get(&store->latest, key, &arena, &value, err))
        return false;
    if (value.ptr)
        batch_put(batch, key, value);
    else
        leveldb_writebatch_delete(batch->rows, key.ptr, key.len);
    write_batch(store, batch);
    return true;
}
