#include "src/store/merge.h"

enum {
    BATCH_BYTES = MIB
};

struct merge {
    struct store *store;
    struct scan *old_rows;
    bool has_old;
    struct slice old_key;
    struct slice old_value;
    struct batch *batch;
    size_t batch_bytes;
};

static void next_old(struct merge *merge) {
    do
        merge->has_old = scan_next(merge->old_rows, &merge->old_key, &merge->old_value);
    while (merge->has_old && slice_starts_with(merge->old_key, STORE_LOCAL_PREFIX));
}

struct merge *merge_begin(struct store *store) {
    struct merge *merge = g_new0(struct merge, 1);
    merge->store = store;
    merge->batch = batch_new();
    store_freeze(store, true);
    merge->old_rows = scan_open(store_latest(store), SLICE(""), STORE_KEYS_END);
    next_old(merge);
    return merge;
}

static void count_change(struct merge *merge, size_t bytes) {
    merge->batch_bytes += bytes;
    if (merge->batch_bytes < BATCH_BYTES)
        return;
    store_write(merge->store, merge->batch);
    batch_free(merge->batch);
    merge->batch = batch_new();
    merge->batch_bytes = 0;
}

static void delete_before(struct merge *merge, struct slice key) {
    for (; merge->has_old && slice_compare(merge->old_key, key) < 0; next_old(merge)) {
        batch_delete(merge->batch, merge->old_key, merge->old_value.len);
        count_change(merge, merge->old_key.len);
    }
}

void merge_row(struct merge *merge, struct slice key, struct slice value) {
    delete_before(merge, key);
    bool exists = merge->has_old && slice_equal(merge->old_key, key);
    if (!exists || !slice_equal(merge->old_value, value)) {
        batch_put(merge->batch, key, value);
        count_change(merge, key.len + value.len);
    }
    if (exists)
        next_old(merge);
}

bool merge_finish(struct merge *merge, struct error *err) {
    delete_before(merge, STORE_KEYS_END);
    if (!scan_status(merge->old_rows, err))
        return false;
    store_write(merge->store, merge->batch);
    store_sync(merge->store);
    store_freeze(merge->store, false);
    return true;
}

void merge_free(struct merge *merge) {
    scan_close(merge->old_rows);
    batch_free(merge->batch);
    g_free(merge);
}
