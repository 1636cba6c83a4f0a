#include "gc/sweep/unlink_queue.h"

enum {
    LIST_MAX = 64 * GC_PAGE
};

void unlink_queue_add(struct unlink_queue *queue, const struct sha256 *sha) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->list_lock);
    if (!queue->shas)
        queue->shas = g_array_new(FALSE, FALSE, sizeof *sha);
    if (queue->shas->len < LIST_MAX)
        g_array_append_vals(queue->shas, sha, 1);
    else
        queue->needs_full_scan = true;
}

bool unlink_queue_is_long(struct unlink_queue *queue) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->list_lock);
    return queue->shas && queue->shas->len >= LIST_MAX / 2;
}

static bool scan_whole_index(struct collector *collector, struct error *err) {
    g_autofree struct sha256 *shas = g_new(struct sha256, GC_PAGE);
    for (const struct sha256 *after = NULL; !collector->stopping; after = &shas[GC_PAGE - 1]) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
        if (!chunk_store_list(collector->chunk_store, after, GC_PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++)
            shas[i] = g_array_index(page, struct indexed_chunk, i).sha;
        size_t unlinked;
        if (!collector_unlink(collector, shas, page->len, &unlinked, err))
            return false;
        if (page->len < GC_PAGE)
            break;
    }
    return true;
}

static GArray *take_list(struct unlink_queue *queue) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->list_lock);
    return g_steal_pointer(&queue->shas);
}

bool unlink_queue_drain(struct unlink_queue *queue, struct collector *collector,
                        struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->drain_lock);
    g_autoptr(GArray) shas = take_list(queue);
    if (atomic_exchange(&queue->needs_full_scan, false))
        return scan_whole_index(collector, err);
    if (!shas)
        return true;
    /* Sorted lookups are faster, because neighbouring keys share LevelDB's blocks. */
    g_array_sort(shas, sha256_compare);
    size_t unlinked;
    return collector_unlink(collector, (struct sha256 *)shas->data, shas->len, &unlinked, err);
}

void unlink_queue_release(struct unlink_queue *queue) {
    g_clear_pointer(&queue->shas, g_array_unref);
}
