#include "src/extent/extent_store.h"

#include "src/extent/shard_jobs.h"

enum {
    SUSPECTS_MAX = 1024 * 1024,
    HEAL_REQUESTS_MAX = 1024,
    WRITTEN_MAX = 65536,
};

struct written_file {
    uint64_t id;
    uint64_t written_at_ts;
};

static GArray *new_id_list(void) {
    return g_array_new(FALSE, FALSE, sizeof(uint64_t));
}

bool extent_store_open(struct drive_set *drives, struct extent_store **out, struct error *err) {
    struct extent_store *store = g_new0(struct extent_store, 1);
    store->drives = drives;
    store->suspects = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    store->heal_requests = new_id_list();
    store->written = g_array_new(FALSE, FALSE, sizeof(struct written_file));
    if (!shard_job_take_stock(drives, UINT64_MAX, G_MAXLONG, err)) {
        extent_store_close(store);
        return error_wrap(err, "open the extents");
    }
    *out = store;
    return true;
}

void extent_store_close(struct extent_store *store) {
    if (!store)
        return;
    layer_cache_release(&store->cache);
    g_array_unref(store->heal_requests);
    g_array_unref(store->written);
    g_hash_table_unref(store->suspects);
    g_free(store);
}

uint64_t extent_store_files(const struct extent_store *store) {
    uint64_t files = 0;
    FOR_EACH_DRIVE(drive, store->drives) {
        files += drive_is_readable(drive) ? drive->shard_files : 0;
    }
    return files;
}

uint64_t extent_store_bytes(const struct extent_store *store) {
    uint64_t bytes = 0;
    FOR_EACH_DRIVE(drive, store->drives) {
        bytes += drive_is_readable(drive) ? drive->shard_bytes : 0;
    }
    return bytes;
}

bool extent_store_suspect(struct extent_store *store, uint64_t extent) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    if (g_hash_table_size(store->suspects) == SUSPECTS_MAX)
        g_hash_table_remove_all(store->suspects);
    return g_hash_table_add(store->suspects, g_memdup2(&extent, sizeof extent));
}

bool extent_store_is_suspect(struct extent_store *store, uint64_t extent) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    return g_hash_table_contains(store->suspects, &extent);
}

void extent_store_acquit(struct extent_store *store, uint64_t extent) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    g_hash_table_remove(store->suspects, &extent);
}

void extent_store_request_heal(struct extent_store *store, uint64_t id) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    GArray *requests = store->heal_requests;
    for (size_t i = 0; i < requests->len; i++)
        if (g_array_index(requests, uint64_t, i) == id)
            return;
    if (requests->len < HEAL_REQUESTS_MAX)
        g_array_append_val(requests, id);
}

GArray *extent_store_take_heal_requests(struct extent_store *store) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    GArray *requests = store->heal_requests;
    store->heal_requests = new_id_list();
    return requests;
}

void extent_store_note_written(struct extent_store *store, uint64_t id, uint64_t written_at_ts) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    if (store->written->len < WRITTEN_MAX)
        g_array_append_vals(store->written, &(struct written_file){id, written_at_ts}, 1);
}

GArray *extent_store_take_written(struct extent_store *store, uint64_t until_ts) {
    GArray *ids = new_id_list();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lists_lock);
    for (guint i = store->written->len; i-- > 0;) {
        const struct written_file *file = &g_array_index(store->written, struct written_file, i);
        if (file->written_at_ts > until_ts)
            continue;
        g_array_append_vals(ids, &file->id, 1);
        g_array_remove_index_fast(store->written, i);
    }
    return ids;
}
