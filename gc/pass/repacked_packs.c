#include "gc/pass/repacked_packs.h"

void repacked_packs_release(struct repacked_packs *packs) {
    g_clear_pointer(&packs->stamps, g_hash_table_unref);
}

static GMutexLocker *lock(struct repacked_packs *packs) {
    GMutexLocker *locker = g_mutex_locker_new(&packs->lock);
    if (!packs->stamps)
        packs->stamps = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return locker;
}

void repacked_packs_note(struct repacked_packs *packs, uint32_t pack, uint64_t written_at_ts) {
    g_autoptr(GMutexLocker) locker = lock(packs);
    uint64_t *stamp_ts = g_hash_table_lookup(packs->stamps, GUINT_TO_POINTER(pack));
    if (stamp_ts)
        *stamp_ts = MIN(*stamp_ts, written_at_ts);
    else
        g_hash_table_insert(packs->stamps, GUINT_TO_POINTER(pack),
                            g_memdup2(&written_at_ts, sizeof written_at_ts));
}

uint64_t repacked_packs_oldest(struct repacked_packs *packs) {
    g_autoptr(GMutexLocker) locker = lock(packs);
    uint64_t oldest_ts = UINT64_MAX;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, packs->stamps);
    for (void *stamp_ts; g_hash_table_iter_next(&iterator, NULL, &stamp_ts);)
        oldest_ts = MIN(oldest_ts, *(uint64_t *)stamp_ts);
    return oldest_ts;
}

void repacked_packs_hurry(struct repacked_packs *packs) {
    g_autoptr(GMutexLocker) locker = lock(packs);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, packs->stamps);
    for (void *stamp_ts; g_hash_table_iter_next(&iterator, NULL, &stamp_ts);)
        *(uint64_t *)stamp_ts = 0;
}

GArray *repacked_packs_take(struct repacked_packs *packs, uint64_t fence_ts) {
    GArray *due = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GMutexLocker) locker = lock(packs);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, packs->stamps);
    for (void *pack, *stamp_ts; g_hash_table_iter_next(&iterator, &pack, &stamp_ts);) {
        if (*(uint64_t *)stamp_ts >= fence_ts)
            continue;
        g_array_append_vals(due, &(uint32_t){GPOINTER_TO_UINT(pack)}, 1);
        g_hash_table_iter_remove(&iterator);
    }
    return due;
}
