#include "src/extent/extent_store.h"

#include "src/extent/extent_file.h"

enum {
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

bool extent_store_open(const char *folder, struct store *marks, struct extent_store **out,
                       struct error *err) {
    g_autofree char *packs = g_build_filename(folder, "packs", NULL);
    return extent_store_open_in(packs, marks, out, err);
}

bool extent_store_open_in(const char *folder, struct store *marks, struct extent_store **out,
                          struct error *err) {
    struct extent_store *store = g_new0(struct extent_store, 1);
    store->folder = g_strdup(folder);
    store->marks = marks;
    store->heal_requests = new_id_list();
    store->written = g_array_new(FALSE, FALSE, sizeof(struct written_file));
    if (!extent_files_take_stock(store, err)) {
        extent_store_close(store);
        return error_wrap(err, "open the extents");
    }
    *out = store;
    return true;
}

void extent_store_close(struct extent_store *store) {
    if (!store)
        return;
    chunk_search_release(&store->search);
    layer_cache_release(&store->cache);
    g_array_unref(store->heal_requests);
    g_array_unref(store->written);
    g_free(store->folder);
    g_free(store);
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
