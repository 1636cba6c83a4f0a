/* expunge.c holds store_expunge, which removes every dead row from a store's files.
 *
 * LevelDB drops a dead row only in a compaction that meets the row which hides it, and only if no
 * snapshot sees it. So a round flushes the log, waits for the older snapshots, and pushes each
 * level into the next, until all rows are in the deepest one.
 *
 * That rewrites only the deepest tables that newer rows overlap. The others may hold dead rows too,
 * which a snapshot kept when they were written. Unless an earlier call has left such a table, it is
 * touched: its first row is written again, so that a newer row overlaps it. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/thread/pace.h"
#include "src/store/store_internal.h"
#include "src/store/tables.h"
#include "src/store/torn_log.h"

enum {
    /* A second round is for the tables that LevelDB has put into the deepest level by itself during
     * the first. */
    ROUNDS_MAX = 5,
    POLL_MS = 10,
};

struct expunge {
    struct store *store;
    uint64_t patience_ms;
    const atomic_bool *stop;
    GHashTable *done; /* The numbers of the tables that hold nothing which died before the call. */
    bool has_met_newer_rows; /* Those tables may hold rows that died during the call. */
};

static bool has_table(GHashTable *set, uint64_t number) {
    return g_hash_table_contains(set, GSIZE_TO_POINTER(number));
}

static void add_table(GHashTable *set, uint64_t number) {
    g_hash_table_add(set, GSIZE_TO_POINTER(number));
}

/* Returns the numbers of the current tables, but for those in `except`, which may be NULL. */
static GHashTable *current_tables(struct store *store, GHashTable *except) {
    GHashTable *set = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) tables = tables_list(store);
    for (size_t i = 0; i < tables->len; i++) {
        uint64_t number = g_array_index(tables, struct table, i).number;
        if (!except || !has_table(except, number))
            add_table(set, number);
    }
    return set;
}

static bool check_running(const struct expunge *expunge, struct error *err) {
    return !*expunge->stop || error_set(err, ERR_UNAVAILABLE, "it was interrupted");
}

static bool wait_for_readers(const struct expunge *expunge, uint64_t began_ms, struct error *err) {
    if (clock_monotonic_ms() - began_ms >= expunge->patience_ms)
        return error_explain(err, ERR_SLOW_DOWN,
                             "A running download, backup or check still reads deleted metadata. "
                             "Try again when it has ended.");
    clock_sleep(POLL_MS);
    return check_running(expunge, err);
}

static bool touch_deepest_tables(struct expunge *expunge, struct error *err) {
    struct store *store = expunge->store;
    int deepest = tables_deepest_level(store);
    g_autoptr(GArray) tables = tables_list(store);
    for (size_t i = 0; i < tables->len; i++) {
        struct table table = g_array_index(tables, struct table, i);
        if (table.level < deepest || has_table(expunge->done, table.number))
            continue;
        AUTO_ARENA arena = {0};
        struct slice key;
        if (!tables_read_first_key(store, table.number, &arena, &key, err) ||
            (key.ptr && !store_touch(store, key, err)))
            return false;
    }
    return true;
}

static bool wait_for_snapshots(struct expunge *expunge, uint64_t writes, struct error *err) {
    uint64_t began_ms = clock_monotonic_ms();
    while (store_has_snapshot_before(expunge->store, writes))
        if (!wait_for_readers(expunge, began_ms, err))
            return false;
    /* A running compaction still honours the snapshots that it began with. No table overlaps this
     * range, so the call only waits for that compaction. */
    tables_push_down(expunge->store, 0, BEYOND_ALL_KEYS, BEYOND_ALL_KEYS);
    return true;
}

static bool push_step(struct expunge *expunge, int level, struct slice first, struct slice last,
                      struct error *err) {
    struct store *store = expunge->store;
    if (!check_running(expunge, err) || !disk_require(store->path, store_room_bytes(store), err))
        return false;
    tables_push_down(store, level, first, last);
    pace_rest();
    return true;
}

/* Each step takes about one table. Together the steps cover all keys, whatever LevelDB does to the
 * level meanwhile. */
static bool push_level(struct expunge *expunge, int level, struct error *err) {
    g_autoptr(GArray) tables = tables_list(expunge->store);
    AUTO_ARENA arena = {0};
    struct slice first = SLICE("");
    for (size_t i = 0; i < tables->len; i++) {
        struct table table = g_array_index(tables, struct table, i);
        if (table.level != level)
            continue;
        struct slice key;
        if (!tables_read_first_key(expunge->store, table.number, &arena, &key, err))
            return false;
        if (!key.ptr || slice_compare(key, first) < 0)
            continue;
        if (!push_step(expunge, level, first, key, err))
            return false;
        first = key;
    }
    return push_step(expunge, level, first, BEYOND_ALL_KEYS, err);
}

/* Sets expunge->done to the current tables that are not among `old`, and returns whether no table
 * of `old` is left. */
static bool take_stock(struct expunge *expunge, GHashTable *old) {
    g_autoptr(GArray) tables = tables_list(expunge->store);
    bool is_complete = true;
    g_hash_table_remove_all(expunge->done);
    for (size_t i = 0; i < tables->len; i++) {
        uint64_t number = g_array_index(tables, struct table, i).number;
        if (has_table(old, number))
            is_complete = false;
        else
            add_table(expunge->done, number);
    }
    return is_complete;
}

static bool run_round(struct expunge *expunge, bool *is_complete, struct error *err) {
    struct store *store = expunge->store;
    if (!disk_require(store->path, store_room_bytes(store), err) ||
        !touch_deepest_tables(expunge, err))
        return false;
    store_flush(store);
    struct store_position flushed = store_position(store);
    /* If a snapshot stays, the round still removes what was deleted before it was taken. */
    struct error held_back;
    bool is_unseen = wait_for_snapshots(expunge, flushed.writes, &held_back);
    g_autoptr(GHashTable) old = current_tables(store, expunge->done);
    for (int level = 0; level < tables_deepest_level(store); level++)
        if (!push_level(expunge, level, err))
            return false;
    if (!is_unseen) {
        *err = held_back;
        return false;
    }
    *is_complete = take_stock(expunge, old);
    expunge->has_met_newer_rows |= store_position(store).logs != flushed.logs;
    return true;
}

static bool run_rounds(struct expunge *expunge, struct error *err) {
    bool is_complete = false;
    for (int round = 0; round < ROUNDS_MAX && !is_complete; round++)
        if (!run_round(expunge, &is_complete, err))
            return false;
    return is_complete || error_set(err, ERR_INTERNAL, "LevelDB has not rewritten all its tables");
}

/* Sets `files` to the table files that are not current. After the first call, it only shrinks. */
static bool keep_obsolete(struct store *store, GHashTable *files, bool is_first,
                          struct error *err) {
    g_autoptr(GArray) numbers = NULL;
    if (!tables_list_files(store, &numbers, err))
        return false;
    g_autoptr(GHashTable) current = current_tables(store, NULL);
    for (guint i = numbers->len; i > 0; i--) {
        uint64_t number = g_array_index(numbers, uint64_t, i - 1);
        if (has_table(current, number) || !(is_first || has_table(files, number)))
            g_array_remove_index_fast(numbers, i - 1);
    }
    g_hash_table_remove_all(files);
    for (size_t i = 0; i < numbers->len; i++)
        add_table(files, g_array_index(numbers, uint64_t, i));
    return true;
}

/* An open scan keeps the tables that were current when it began. LevelDB removes them only at the
 * first flush or compaction after the scan has ended. */
static bool remove_obsolete_tables(struct expunge *expunge, struct error *err) {
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    uint64_t began_ms = clock_monotonic_ms();
    for (uint64_t polls = 0; keep_obsolete(expunge->store, files, polls == 0, err);) {
        if (g_hash_table_size(files) == 0)
            return true;
        /* Each flush makes a table, so the pauses between them double. */
        for (uint64_t end = 2 * polls + 1; polls < end; polls++)
            if (!wait_for_readers(expunge, began_ms, err))
                return false;
        store_flush(expunge->store);
    }
    return false;
}

/* LevelDB's account of its compactions quotes keys. It appends to the file, so that can be cut. */
static bool clear_info_logs(struct store *store, struct error *err) {
    g_autofree char *path = g_build_filename(store->path, "LOG", NULL);
    g_autofree char *old_path = g_build_filename(store->path, "LOG.old", NULL);
    AUTO_FD fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 ? errno != ENOENT : ftruncate(fd, 0) != 0)
        return error_errno(err, "empty %s", path);
    if (fd >= 0)
        file_sync(fd, path);
    return file_remove(old_path, err);
}

bool store_expunge(struct store *store, uint64_t patience_ms, const atomic_bool *stop,
                   struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->expunge_lock);
    g_autoptr(GHashTable) unknown = current_tables(store, store->expunged_tables);
    g_autoptr(GHashTable) done = current_tables(store, unknown);
    struct expunge expunge = {store, patience_ms, stop, done, false};
    /* The counter's row is written first, so that the flush takes it along. */
    uint64_t garbage_bytes = store_position(store).garbage_bytes;
    if (garbage_bytes)
        store_forget_garbage(store, garbage_bytes);
    if (!run_rounds(&expunge, err)) {
        store_add_garbage(store, garbage_bytes);
        return false;
    }
    if (!expunge.has_met_newer_rows) {
        g_hash_table_unref(store->expunged_tables);
        store->expunged_tables = g_steal_pointer(&done);
    }
    if (!remove_obsolete_tables(&expunge, err) || !clear_info_logs(store, err) ||
        !torn_log_delete_cuts(store->path, err))
        return false;
    folder_sync(store->path);
    return true;
}
