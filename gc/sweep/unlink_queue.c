#include "gc/sweep/unlink_queue.h"

enum {
    LIST_MAX = 64 * GC_PAGE
};

void reclaimed_add(struct reclaimed *reclaimed, const struct sha256 *sha) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->list_lock);
    if (!reclaimed->shas)
        reclaimed->shas = g_array_new(FALSE, FALSE, sizeof *sha);
    if (reclaimed->shas->len < LIST_MAX)
        g_array_append_vals(reclaimed->shas, sha, 1);
    else
        reclaimed->has_missed = true;
}

bool reclaimed_is_long(struct reclaimed *reclaimed) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->list_lock);
    return reclaimed->shas && reclaimed->shas->len >= LIST_MAX / 2;
}

static bool judge_every_chunk(struct collector *collector, struct error *err) {
    g_autofree struct sha256 *shas = g_new(struct sha256, GC_PAGE);
    for (const struct sha256 *after = NULL; !collector->stopping; after = &shas[GC_PAGE - 1]) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct blob));
        if (!blobs_list(collector->blobs, after, GC_PAGE, page, err))
            return false;
        for (size_t i = 0; i < page->len; i++)
            shas[i] = g_array_index(page, struct blob, i).sha;
        size_t unlinked;
        if (!collector_unlink(collector, shas, page->len, &unlinked, err))
            return false;
        if (page->len < GC_PAGE)
            break;
    }
    return true;
}

static GArray *take_list(struct reclaimed *reclaimed) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->list_lock);
    return g_steal_pointer(&reclaimed->shas);
}

bool reclaimed_drain(struct reclaimed *reclaimed, struct collector *collector, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->drain_lock);
    g_autoptr(GArray) shas = take_list(reclaimed);
    if (atomic_exchange(&reclaimed->has_missed, false))
        return judge_every_chunk(collector, err);
    if (!shas)
        return true;
    /* Neighbours share the blocks of LevelDB. */
    g_array_sort(shas, sha256_compare);
    size_t unlinked;
    return collector_unlink(collector, (struct sha256 *)shas->data, shas->len, &unlinked, err);
}

void reclaimed_release(struct reclaimed *reclaimed) {
    g_clear_pointer(&reclaimed->shas, g_array_unref);
}
