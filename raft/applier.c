#include "raft/applier.h"

#include <inttypes.h>

#include "keys/hlc.h"
#include "raft/apply.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    GROUP_BYTES = MIB /* Entries that wait are applied as one batch, up to about this size. */
};

struct committed {
    uint64_t index;
    size_t len;
    char bytes[];
};

struct result {
    struct txn_id id;
    struct outcome outcome;
};

struct applier {
    struct store *store;
    struct proposals *proposals;
    GThread *thread;

    GMutex lock;
    GCond queued;
    GCond advanced;
    GQueue entries;
    struct progress progress;
    uint64_t advanced_at_ms;
    bool stopping;

    GMutex watch_lock;
    struct row_watcher watcher;
};

/* Empty once the thread must stop. */
static GPtrArray *take_group(struct applier *applier) {
    GPtrArray *group = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    while (!applier->entries.length && !applier->stopping)
        g_cond_wait(&applier->queued, &applier->lock);
    for (size_t bytes = 0; applier->entries.length && bytes < GROUP_BYTES;) {
        struct committed *entry = g_queue_pop_head(&applier->entries);
        g_ptr_array_add(group, entry);
        bytes += entry->len;
    }
    return group;
}

static void apply_entry(struct overlay *overlay, const struct committed *entry,
                        struct progress *progress, GArray *results) {
    struct entry_header header;
    struct cursor cursor = entry_open(slice_at(entry->bytes, entry->len), &header);
    struct result result;
    struct slice txn;
    uint64_t stamp = entry->index << STAMP_POSITION_BITS;
    for (; entry_next(&cursor, &result.id, &txn); stamp++) {
        result.outcome = apply_txn(overlay, txn, stamp, header.commit_ts);
        g_array_append_val(results, result);
    }
    if (!cursor_done(&cursor))
        log_fatal("log entry %" PRIu64 " is damaged or of a newer format", entry->index);
    progress->index = entry->index;
    progress->commit_ts = header.commit_ts;
}

static void publish(struct applier *applier, struct overlay *overlay, struct progress progress) {
    g_mutex_lock(&applier->lock);
    applier->progress = progress;
    applier->advanced_at_ms = clock_monotonic_ms();
    g_cond_broadcast(&applier->advanced);
    g_mutex_unlock(&applier->lock);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->watch_lock);
    if (applier->watcher.changed)
        overlay_announce(overlay, applier->watcher);
}

static void apply_group(struct applier *applier, const GPtrArray *group) {
    struct progress progress = applier_progress(applier);
    struct overlay *overlay = overlay_new(applier->store);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(struct result));
    for (size_t i = 0; i < group->len; i++)
        apply_entry(overlay, group->pdata[i], &progress, results);

    g_autoptr(batch_t) batch = batch_new();
    overlay_write(overlay, batch, &progress);
    batch_put(batch, PROGRESS_KEY, progress_encode(overlay_arena(overlay), &progress));
    store_write(applier->store, batch);

    publish(applier, overlay, progress);
    for (size_t i = 0; i < results->len; i++) {
        struct result result = g_array_index(results, struct result, i);
        proposals_resolve(applier->proposals, result.id, result.outcome);
    }
    overlay_free(overlay);
}

static void *run(void *data) {
    struct applier *applier = data;
    for (;;) {
        g_autoptr(GPtrArray) group = take_group(applier);
        if (group->len == 0)
            return NULL;
        apply_group(applier, group);
    }
}

struct applier *applier_start(struct store *store, struct progress progress,
                              struct proposals *proposals) {
    struct applier *applier = g_new0(struct applier, 1);
    applier->store = store;
    applier->proposals = proposals;
    applier->progress = progress;
    applier->advanced_at_ms = clock_monotonic_ms();
    applier->thread = g_thread_new("apply", run, applier);
    return applier;
}

void applier_stop(struct applier *applier) {
    if (!applier)
        return;
    g_mutex_lock(&applier->lock);
    applier->stopping = true;
    g_cond_signal(&applier->queued);
    g_mutex_unlock(&applier->lock);
    g_thread_join(applier->thread);
    g_free(applier);
}

void applier_push(struct applier *applier, uint64_t index, struct slice entry) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    if (index <= applier->progress.index)
        return;
    struct committed *copy = g_malloc(sizeof *copy + entry.len);
    copy->index = index;
    copy->len = entry.len;
    memcpy(copy->bytes, entry.ptr, entry.len);
    g_queue_push_tail(&applier->entries, copy);
    g_cond_signal(&applier->queued);
}

void applier_sync(struct applier *applier, uint64_t index) {
    g_mutex_lock(&applier->lock);
    while (applier->progress.index < index)
        g_cond_wait(&applier->advanced, &applier->lock);
    g_mutex_unlock(&applier->lock);
    store_sync(applier->store);
}

void applier_watch(struct applier *applier, struct row_watcher watcher) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->watch_lock);
    applier->watcher = watcher;
}

struct progress applier_progress(struct applier *applier) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    return applier->progress;
}

uint64_t applier_now(struct applier *applier) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    uint64_t elapsed_ms = clock_monotonic_ms() - applier->advanced_at_ms;
    return hlc_next(applier->progress.commit_ts, elapsed_ms, 0);
}
