#include "raft/state/applier.h"

#include <inttypes.h>

#include "keys/schema/hlc.h"
#include "raft/state/apply.h"
#include "src/base/clock.h"
#include "src/base/log.h"

struct result {
    struct txn_id id;
    struct outcome outcome;
};

struct applier {
    struct store *store;
    struct proposals *proposals;

    GMutex lock; /* Guards the four fields below. */
    GCond advanced;
    bool is_interrupted;
    struct progress progress;
    uint64_t ts_at_ms; /* When commit_ts last rose, by the monotonic clock. */

    GMutex watch_lock;
    struct row_watcher watchers[WATCHER_PLACES];
};

struct applier *applier_new(struct store *store, struct proposals *proposals,
                            struct progress progress) {
    struct applier *applier = g_new0(struct applier, 1);
    applier->store = store;
    applier->proposals = proposals;
    applier->progress = progress;
    applier->ts_at_ms = clock_monotonic_ms();
    return applier;
}

void applier_free(struct applier *applier) {
    g_free(applier);
}

void applier_watch(struct applier *applier, enum watcher_place place, struct row_watcher watcher) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->watch_lock);
    applier->watchers[place] = watcher;
}

static void apply_entry(struct overlay *overlay, struct slice entry, struct progress *progress,
                        GArray *results) {
    uint64_t entry_ts;
    struct cursor cursor = entry_open(entry, &entry_ts);
    /* Timestamps in the log can fall, because a new leader timestamps its entries before it has
     * applied all of its predecessor's. */
    progress->commit_ts = MAX(entry_ts, progress->commit_ts + 1);
    struct result result;
    struct slice txn;
    uint64_t versionstamp = progress->index << VERSIONSTAMP_POSITION_BITS;
    for (; entry_next(&cursor, &result.id, &txn); versionstamp++) {
        result.outcome = apply_txn(overlay, txn, versionstamp, progress->commit_ts);
        g_array_append_val(results, result);
    }
    if (!cursor_done(&cursor))
        log_fatal("log entry %" PRIu64 " is damaged or of a newer format", progress->index);
}

/* Without an overlay, any row may have changed. */
static void notify_watchers(struct applier *applier, struct overlay *overlay) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->watch_lock);
    for (enum watcher_place place = 0; place < WATCHER_PLACES; place++) {
        struct row_watcher watcher = applier->watchers[place];
        if (watcher.changed && overlay)
            overlay_announce(overlay, watcher);
        else if (watcher.changed)
            watcher.replaced(watcher.context);
    }
}

static void publish(struct applier *applier, struct progress progress) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    if (progress.commit_ts != applier->progress.commit_ts)
        applier->ts_at_ms = clock_monotonic_ms();
    applier->progress = progress;
    g_cond_broadcast(&applier->advanced);
}

/* Applies all the entries or none, and returns `count` if it has applied them. With
 * `stops_at_doubt`, an entry that is in doubt makes it apply none and return that entry's
 * position. */
static size_t try_batch(struct applier *applier, const struct committed *entries, size_t count,
                        bool stops_at_doubt) {
    struct progress progress = applier_progress(applier);
    struct overlay *overlay = overlay_new(applier->store);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(struct result));
    for (size_t i = 0; i < count; i++) {
        progress.index++;
        if (entries[i].bytes)
            apply_entry(overlay, slice_of_bytes(entries[i].bytes), &progress, results);
        if (stops_at_doubt && overlay_has_doubt(overlay)) {
            overlay_free(overlay);
            return i;
        }
    }

    g_autoptr(batch_t) batch = batch_new();
    overlay_write(overlay, batch, &progress);
    batch_put(batch, PROGRESS_KEY, progress_encode(overlay_arena(overlay), &progress));
    store_write(applier->store, batch);

    notify_watchers(applier, overlay);
    publish(applier, progress);
    for (size_t i = 0; i < results->len; i++) {
        struct result result = g_array_index(results, struct result, i);
        proposals_resolve(applier->proposals, result.id, result.outcome);
    }
    proposals_note_term(applier->proposals, entries[count - 1].term);
    overlay_free(overlay);
    return count;
}

void applier_apply(struct applier *applier, const struct committed *entries, size_t count) {
    try_batch(applier, entries, count, false);
}

size_t applier_apply_certain(struct applier *applier, const struct committed *entries,
                             size_t count) {
    size_t certain = try_batch(applier, entries, count, true);
    if (certain && certain < count)
        applier_apply(applier, entries, certain);
    return certain;
}

struct outcome applier_apply_unlogged(struct applier *applier, struct slice txn) {
    struct progress progress = applier_progress(applier);
    struct overlay *overlay = overlay_new(applier->store);
    struct outcome outcome =
        apply_txn(overlay, txn, progress.index << VERSIONSTAMP_POSITION_BITS, progress.commit_ts);
    g_autoptr(batch_t) batch = batch_new();
    overlay_write(overlay, batch, &progress);
    store_write(applier->store, batch);
    notify_watchers(applier, overlay);
    overlay_free(overlay);
    return outcome;
}

void applier_note_replaced(struct applier *applier) {
    struct progress progress;
    struct error err;
    if (!progress_read(store_latest(applier->store), &progress, &err))
        log_fatal("read the copied state: %s", err.cause);
    /* The copied state may include transactions that this node has sent, but does not record their
     * outcomes. */
    proposals_abandon(applier->proposals, false);
    notify_watchers(applier, NULL);
    publish(applier, progress);
}

uint64_t applier_sync(struct applier *applier) {
    uint64_t index = applier_progress(applier).index;
    store_sync(applier->store);
    return index;
}

struct progress applier_progress(struct applier *applier) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    return applier->progress;
}

bool applier_wait(struct applier *applier, uint64_t index, gint64 deadline_us) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    while (applier->progress.index < index)
        if (applier->is_interrupted ||
            !g_cond_wait_until(&applier->advanced, &applier->lock, deadline_us))
            return false;
    return true;
}

void applier_interrupt(struct applier *applier) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    applier->is_interrupted = true;
    g_cond_broadcast(&applier->advanced);
}

uint64_t applier_now(struct applier *applier) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&applier->lock);
    uint64_t elapsed_ms = clock_monotonic_ms() - applier->ts_at_ms;
    return hlc_next(applier->progress.commit_ts, elapsed_ms, 0);
}
