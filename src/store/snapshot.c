/* snapshot.c holds the part of store.h that reads: snapshots, single rows and scans. */
#include "src/base/hash/crc.h"
#include "src/store/store_internal.h"

enum {
    VERIFY_STEP_BYTES = MIB
};

struct scan {
    struct store *store;
    leveldb_iterator_t *iterator;
    struct slice bound; /* The end of the range or, in a reversed scan, its beginning. */
    GString *position;  /* The key at which the last step began. */
    bool is_reversed;
    bool row_returned; /* The iterator stands on a row that the caller has already had. */
    bool skips_damage;
};

/* The samples that LevelDB has taken during this thread's current step. */
static _Thread_local struct {
    unsigned count;
    uint32_t last_key_crc;
} samples;

leveldb_readoptions_t *store_read_options(const leveldb_snapshot_t *handle) {
    leveldb_readoptions_t *reads = leveldb_readoptions_create();
    leveldb_readoptions_set_verify_checksums(reads, true);
    leveldb_readoptions_set_snapshot(reads, handle);
    return reads;
}

void store_retire_snapshot(struct store *store, uint64_t deleted_bytes) {
    g_mutex_lock(&store->snapshots_lock);
    g_autoptr(snapshot_t) old = g_steal_pointer(&store->current);
    store->deleted_bytes += deleted_bytes;
    store->write_count++;
    g_mutex_unlock(&store->snapshots_lock);
}

static struct snapshot *take_snapshot_locked(struct store *store) {
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){.store = store, .link.data = snapshot, .refs = 1};
    snapshot->deleted_bytes = store->deleted_bytes;
    snapshot->writes = store->write_count;
    g_queue_push_tail_link(&store->snapshots, &snapshot->link);
    snapshot->handle = leveldb_create_snapshot(store->db);
    snapshot->reads = store_read_options(snapshot->handle);
    return snapshot;
}

struct snapshot *store_snapshot(struct store *store) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->snapshots_lock);
    if (!store->frozen && !store->current)
        store->current = take_snapshot_locked(store);
    struct snapshot *snapshot = store->frozen ? store->frozen : store->current;
    snapshot->refs++;
    return snapshot;
}

bool store_has_snapshot_before(struct store *store, uint64_t writes) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->snapshots_lock);
    const struct snapshot *oldest = g_queue_peek_head(&store->snapshots);
    return oldest && oldest->writes < writes;
}

void store_freeze(struct store *store, bool is_frozen) {
    struct snapshot *frozen = is_frozen ? store_snapshot(store) : NULL;
    g_mutex_lock(&store->snapshots_lock);
    g_autoptr(snapshot_t) old = store->frozen;
    store->frozen = frozen;
    g_mutex_unlock(&store->snapshots_lock);
}

struct snapshot *store_latest(struct store *store) {
    return &store->latest;
}

struct snapshot *snapshot_amend(struct snapshot *base, struct amendments amendments,
                                struct arena *arena) {
    struct snapshot *view = arena_new(arena, struct snapshot, 1);
    *view = (struct snapshot){base->store, base->handle, base->reads, .writes = base->writes,
                              .amendments = amendments};
    return view;
}

static bool get_amended(const struct snapshot *snapshot, struct slice key, struct arena *arena,
                        struct slice *out) {
    const struct amendments *amendments = &snapshot->amendments;
    return amendments->get && amendments->get(amendments->context, key, arena, out);
}

void snapshot_share(struct snapshot *snapshot) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&snapshot->store->snapshots_lock);
    snapshot->refs++;
}

static bool drop_ref(struct snapshot *snapshot) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&snapshot->store->snapshots_lock);
    return --snapshot->refs == 0;
}

void snapshot_release(struct snapshot *snapshot) {
    struct store *store = snapshot->store;
    if (!drop_ref(snapshot))
        return;
    leveldb_readoptions_destroy(snapshot->reads);
    leveldb_release_snapshot(store->db, snapshot->handle);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->snapshots_lock);
    g_queue_unlink(&store->snapshots, &snapshot->link);
    g_free(snapshot);
}

bool snapshot_get(struct snapshot *snapshot, struct slice key, struct arena *arena,
                  struct slice *out, struct error *err) {
    if (get_amended(snapshot, key, arena, out))
        return true;
    size_t len = 0;
    AUTO_LEVELDB failure = NULL;
    AUTO_LEVELDB value =
        leveldb_get(snapshot->store->db, snapshot->reads, key.ptr, key.len, &len, &failure);
    if (failure)
        return error_set(err, store_report_failure(snapshot->store->path, failure), "read %s: %s",
                         snapshot->store->path, failure);
    *out = value ? arena_copy(arena, slice_at(value, len)) : NO_SLICE;
    return true;
}

bool snapshot_get_cached(struct snapshot *snapshot, struct slice key, struct arena *arena,
                         struct slice *out, struct error *err) {
    struct store *store = snapshot->store;
    uint64_t writes = snapshot->handle ? snapshot->writes : store->write_count;
    if (get_amended(snapshot, key, arena, out) ||
        row_cache_get(store->rows, writes, key, arena, out))
        return true;
    if (!snapshot_get(snapshot, key, arena, out, err))
        return false;
    row_cache_put(store->rows, writes, key, *out);
    return true;
}

void store_watch_gaps(struct store *store, struct gap_watcher watcher) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->watch_lock);
    store->gap_watcher = watcher;
}

void scan_note_sample(struct slice key) {
    samples.count++;
    samples.last_key_crc = crc_32c(0, key);
}

static struct slice current_key(const struct scan *scan) {
    struct slice key = STORE_KEYS_END;
    if (leveldb_iter_valid(scan->iterator))
        key.ptr = leveldb_iter_key(scan->iterator, &key.len);
    return key;
}

static void begin_step(struct scan *scan, struct slice from) {
    samples.count = 0;
    slice_append(g_string_truncate(scan->position, 0), from);
}

/* Every sample was of a dead row, unless the last is of the row that the step has found. */
static void end_step(const struct scan *scan) {
    if (samples.count == 0)
        return;
    struct slice found = current_key(scan);
    unsigned dead = samples.count - (samples.last_key_crc == crc_32c(0, found));
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scan->store->watch_lock);
    const struct gap_watcher *watcher = &scan->store->gap_watcher;
    if (dead && watcher->passed)
        watcher->passed(watcher->context, slice_of_string(scan->position), found, dead);
}

struct scan *scan_open(struct snapshot *snapshot, struct slice begin, struct slice end) {
    if (snapshot->amendments.note_scan)
        snapshot->amendments.note_scan(snapshot->amendments.context);
    struct scan *scan = g_new0(struct scan, 1);
    scan->iterator = leveldb_create_iterator(snapshot->store->db, snapshot->reads);
    scan->store = snapshot->store;
    scan->bound = end;
    scan->position = g_string_new(NULL);
    scan_seek(scan, begin);
    return scan;
}

struct scan *scan_open_reversed(struct snapshot *snapshot, struct slice begin, struct slice end) {
    struct scan *scan = scan_open(snapshot, end, begin);
    scan->is_reversed = true;
    if (leveldb_iter_valid(scan->iterator))
        leveldb_iter_prev(scan->iterator);
    else
        leveldb_iter_seek_to_last(scan->iterator);
    return scan;
}

bool scan_next(struct scan *scan, struct slice *key, struct slice *value) {
    if (scan->row_returned && scan->is_reversed) {
        leveldb_iter_prev(scan->iterator);
    } else if (scan->row_returned) {
        begin_step(scan, current_key(scan));
        leveldb_iter_next(scan->iterator);
        end_step(scan);
    }
    scan->row_returned = false;
    /* LevelDB steps over a damaged block, which would make rows look absent. */
    struct error ignored;
    if (!leveldb_iter_valid(scan->iterator) ||
        (!scan->skips_damage && !scan_status(scan, &ignored)))
        return false;
    key->ptr = leveldb_iter_key(scan->iterator, &key->len);
    value->ptr = leveldb_iter_value(scan->iterator, &value->len);
    scan->row_returned = (slice_compare(*key, scan->bound) < 0) != scan->is_reversed;
    return scan->row_returned;
}

void scan_skip_damage(struct scan *scan) {
    scan->skips_damage = true;
}

void scan_seek(struct scan *scan, struct slice key) {
    begin_step(scan, key);
    leveldb_iter_seek(scan->iterator, key.ptr, key.len);
    end_step(scan);
    scan->row_returned = false;
}

bool scan_status(struct scan *scan, struct error *err) {
    AUTO_LEVELDB failure = NULL;
    leveldb_iter_get_error(scan->iterator, &failure);
    if (failure)
        return error_set(err, store_report_failure(scan->store->path, failure), "scan: %s",
                         failure);
    return true;
}

void scan_close(struct scan *scan) {
    leveldb_iter_destroy(scan->iterator);
    g_string_free(scan->position, TRUE);
    g_free(scan);
}

bool store_verify_step(struct store *store, GString *next, size_t *bytes, struct error *err) {
    g_autoptr(snapshot_t) snapshot = store_snapshot(store);
    /* Bypass the block cache, or this scan would evict the blocks that clients use. */
    struct snapshot uncached = {.store = store, .reads = store_read_options(snapshot->handle)};
    leveldb_readoptions_set_fill_cache(uncached.reads, false);
    g_autoptr(scan_t) scan = scan_open(&uncached, slice_of_string(next), STORE_KEYS_END);
    leveldb_readoptions_destroy(uncached.reads);
    struct slice key;
    struct slice value;
    for (*bytes = 0; scan_next(scan, &key, &value); *bytes += key.len + value.len) {
        if (*bytes < VERIFY_STEP_BYTES)
            continue;
        slice_append(g_string_truncate(next, 0), key);
        return true;
    }
    *bytes = 0;
    return scan_status(scan, err);
}

bool store_verify(struct store *store, struct error *err) {
    g_autoptr(GString) next = g_string_new(NULL);
    for (size_t bytes = 1; bytes;)
        if (!store_verify_step(store, next, &bytes, err))
            return false;
    return true;
}
