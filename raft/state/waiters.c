#include "raft/state/waiters.h"

struct waiters {
    GMutex lock;
    GTree *rows;          /* From a key to its struct awaited_row. */
    atomic_bool is_empty; /* Lets the applier skip the lock while nobody waits. */
    bool is_interrupted;
};

struct awaited_row {
    struct slice key;
    GQueue waiters;
};

struct waiters *waiters_new(void) {
    struct waiters *waiters = g_new0(struct waiters, 1);
    waiters->rows = g_tree_new(slice_compare_at);
    waiters->is_empty = true;
    return waiters;
}

void waiters_free(struct waiters *waiters) {
    g_tree_unref(waiters->rows);
    g_free(waiters);
}

static void wake(void *data, void *unused G_GNUC_UNUSED) {
    struct waiter *waiter = data;
    waiter->is_woken = true;
    g_cond_signal(&waiter->woken);
}

static gboolean wake_row(void *key G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED) {
    struct awaited_row *row = value;
    g_queue_foreach(&row->waiters, wake, NULL);
    return FALSE;
}

static void row_changed(void *context, struct slice key, struct row row G_GNUC_UNUSED) {
    struct waiters *waiters = context;
    if (waiters->is_empty)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiters->lock);
    struct awaited_row *awaited = g_tree_lookup(waiters->rows, &key);
    if (awaited)
        wake_row(NULL, awaited, NULL);
}

static void wake_all(void *context) {
    struct waiters *waiters = context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiters->lock);
    g_tree_foreach(waiters->rows, wake_row, NULL);
}

struct row_watcher waiters_watcher(struct waiters *waiters) {
    return (struct row_watcher){row_changed, wake_all, waiters};
}

void waiters_interrupt(struct waiters *waiters) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiters->lock);
    waiters->is_interrupted = true;
    g_tree_foreach(waiters->rows, wake_row, NULL);
}

void waiter_begin(struct waiter *waiter, struct waiters *waiters, const struct slice *keys,
                  size_t count) {
    *waiter = (struct waiter){.waiters = waiters, .keys = keys, .count = count};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiters->lock);
    for (size_t i = 0; i < count; i++) {
        struct awaited_row *row = g_tree_lookup(waiters->rows, &keys[i]);
        if (!row) {
            row = g_new0(struct awaited_row, 1);
            row->key = slice_at(g_memdup2(keys[i].ptr, keys[i].len), keys[i].len);
            g_tree_insert(waiters->rows, &row->key, row);
        }
        g_queue_push_tail(&row->waiters, waiter);
        waiters->is_empty = false;
    }
}

void waiter_end(struct waiter *waiter) {
    struct waiters *waiters = g_steal_pointer(&waiter->waiters);
    if (!waiters)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiters->lock);
    for (size_t i = 0; i < waiter->count; i++) {
        struct awaited_row *row = g_tree_lookup(waiters->rows, &waiter->keys[i]);
        g_queue_remove(&row->waiters, waiter);
        if (row->waiters.length)
            continue;
        g_tree_remove(waiters->rows, &row->key);
        g_free((void *)row->key.ptr);
        g_free(row);
    }
    waiters->is_empty = g_tree_nnodes(waiters->rows) == 0;
}

enum wait_end waiter_wait(struct waiter *waiter, gint64 deadline_us) {
    struct waiters *waiters = waiter->waiters;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiters->lock);
    while (!waiter->is_woken && !waiters->is_interrupted)
        if (!g_cond_wait_until(&waiter->woken, &waiters->lock, deadline_us))
            return WAIT_TIMED_OUT;
    waiter->is_woken = false;
    return waiters->is_interrupted ? WAIT_INTERRUPTED : WAIT_WOKEN;
}

void waiter_wake(struct waiter *waiter) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&waiter->waiters->lock);
    wake(waiter, NULL);
}
