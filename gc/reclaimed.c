#include "gc/reclaimed.h"

enum {
    LIST_MAX = 64 * GC_PAGE
};

void reclaimed_add(struct reclaimed *reclaimed, const struct sha256 *sha) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->list_lock);
    if (!reclaimed->shas)
        reclaimed->shas = g_array_new(FALSE, FALSE, sizeof *sha);
    if (reclaimed->shas->len < LIST_MAX)
        g_array_append_vals(reclaimed->shas, sha, 1);
}

static GArray *take_list(struct reclaimed *reclaimed) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->list_lock);
    return g_steal_pointer(&reclaimed->shas);
}

bool reclaimed_drain(struct reclaimed *reclaimed, struct collector *collector, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&reclaimed->drain_lock);
    g_autoptr(GArray) shas = take_list(reclaimed);
    size_t unlinked;
    return !shas ||
           collector_unlink(collector, (struct sha256 *)shas->data, shas->len, &unlinked, err);
}

void reclaimed_release(struct reclaimed *reclaimed) {
    g_clear_pointer(&reclaimed->shas, g_array_unref);
}
