/* compaction.c holds the part of store.h that compacts a store, to drop its deleted rows. */
#include "src/base/io/file.h"
#include "src/base/thread/pace.h"
#include "src/store/store_internal.h"

enum {
    COMPACTION_MIN_BYTES = 128 * KIB,
    STEP_BYTES = 64 * MIB,
    /* LevelDB lets one compaction grow to 25 tables. */
    COMPACTION_BYTES_MAX = 25 * TABLE_BYTES,
};

uint64_t store_range_bytes(struct store *store, struct slice begin, struct slice end) {
    uint64_t size = 0;
    leveldb_approximate_sizes(store->db, 1, &begin.ptr, &begin.len, &end.ptr, &end.len, &size);
    return size;
}

static uint64_t table_bytes(struct store *store) {
    return store_range_bytes(store, SLICE(""), STORE_KEYS_END);
}

uint64_t store_room_bytes(struct store *store) {
    return MIN(table_bytes(store), COMPACTION_BYTES_MAX) + store->write_buffer_bytes;
}

/* Sets *end to the key that lies STEP_BYTES of live rows after `begin`, or else to `limit`. */
static bool find_step_end(struct store *store, struct slice begin, struct slice limit,
                          struct arena *arena, struct slice *end, struct error *err) {
    *end = limit;
    if (store_range_bytes(store, begin, limit) <= STEP_BYTES)
        return true;
    g_autoptr(scan_t) scan = scan_open(&store->latest, begin, limit);
    struct slice key;
    struct slice value;
    for (size_t seen = 0; scan_next(scan, &key, &value); seen += key.len + value.len) {
        if (seen >= STEP_BYTES) {
            *end = arena_copy(arena, key);
            break;
        }
    }
    return scan_status(scan, err);
}

/* LevelDB flushes rows that overlap no table straight to its deepest level, deleted rows included,
 * and rewrites a table there only to merge another table into it. To force that merge, this flushes
 * first, and then rewrites the garbage counter's row, which the flushed table holds too. */
static void expose_newest_rows(struct store *store) {
    store_flush(store);
    store_forget_garbage(store, 0);
}

/* Returns the garbage that a compaction could drop now. Deleted rows that a snapshot still sees
 * survive it, so they must stay counted for a later compaction. */
static uint64_t droppable_garbage(struct store *store) {
    g_autoptr(GMutexLocker) writers = g_mutex_locker_new(&store->write_lock);
    g_autoptr(GMutexLocker) readers = g_mutex_locker_new(&store->snapshots_lock);
    const struct snapshot *oldest = g_queue_peek_head(&store->snapshots);
    uint64_t held_bytes = oldest ? store->deleted_bytes - oldest->deleted_bytes : 0;
    return store->garbage_bytes - MIN(held_bytes, store->garbage_bytes);
}

bool store_purge(struct store *store, struct slice begin, struct slice limit,
                 const atomic_bool *stop, struct error *err) {
    if (!disk_require(store->path, store_room_bytes(store), err))
        return error_wrap(err, "compact %s", store->path);
    expose_newest_rows(store);
    AUTO_ARENA arena = {0};
    for (struct slice end; !*stop && !slice_equal(begin, limit); begin = end) {
        if (!find_step_end(store, begin, limit, &arena, &end, err))
            return false;
        store_compact(store, begin, end);
        pace_rest();
    }
    return true;
}

bool store_compact_if_due(struct store *store, const atomic_bool *stop, struct error *err) {
    uint64_t garbage_bytes = droppable_garbage(store);
    if (garbage_bytes < MAX(COMPACTION_MIN_BYTES, table_bytes(store) / 2))
        return true;
    if (!store_purge(store, SLICE(""), STORE_KEYS_END, stop, err))
        return false;
    if (!*stop)
        store_forget_garbage(store, garbage_bytes);
    return true;
}
