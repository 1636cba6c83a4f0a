#include "gc/sweep/costly_gaps.h"

#include "keys/schema/key.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    /* An open snapshot keeps the dead rows, and the same gap is then due again at once. */
    REST_FACTOR = 9
};

static void gap_release(struct costly_gap *gap) {
    if (gap->begin) {
        g_string_free(gap->begin, TRUE);
        g_string_free(gap->end, TRUE);
    }
    *gap = (struct costly_gap){0};
}

void costly_gaps_release(struct costly_gaps *gaps) {
    for (size_t i = 0; i < COSTLY_GAPS_MAX; i++)
        gap_release(&gaps->list[i]);
}

/* The queues of background work always begin with dead rows, and no client waits for those. */
static bool is_listed_by_clients(struct slice key) {
    static const enum family listed[] = {FAMILY_MANIFEST, FAMILY_VERSION, FAMILY_UPLOAD,
                                         FAMILY_KV_ENTRY, FAMILY_REPLICATION};
    for (size_t i = 0; i < G_N_ELEMENTS(listed); i++)
        if (slice_starts_with(key, family_prefix(listed[i])))
            return true;
    return false;
}

/* Scans may enter a gap anywhere, but all leave it at the same live row. */
static struct costly_gap *find_locked(struct costly_gaps *gaps, struct slice begin,
                                      struct slice end) {
    for (struct costly_gap *gap = gaps->list; gap < gaps->list + COSTLY_GAPS_MAX; gap++)
        if (gap->begin && slice_equal(slice_of_string(gap->end), end))
            return gap;
    struct costly_gap *oldest = &gaps->list[gaps->next_slot++ % COSTLY_GAPS_MAX];
    gap_release(oldest);
    oldest->begin = g_string_new_len(begin.ptr, (gssize)begin.len);
    oldest->end = g_string_new_len(end.ptr, (gssize)end.len);
    return oldest;
}

bool costly_gaps_note(struct costly_gaps *gaps, struct slice begin, struct slice end,
                      unsigned mib) {
    if (!is_listed_by_clients(begin))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gaps->lock);
    struct costly_gap *gap = find_locked(gaps, begin, end);
    if (slice_compare(begin, slice_of_string(gap->begin)) < 0)
        slice_append(g_string_truncate(gap->begin, 0), begin);
    gap->passed_mib += mib;
    return gap->passed_mib >= GAP_DUE_MIB;
}

static struct costly_gap take_due(struct costly_gaps *gaps) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&gaps->lock);
    for (struct costly_gap *gap = gaps->list; gap < gaps->list + COSTLY_GAPS_MAX; gap++) {
        if (gap->passed_mib < GAP_DUE_MIB)
            continue;
        struct costly_gap due = *gap;
        *gap = (struct costly_gap){0};
        return due;
    }
    return (struct costly_gap){0};
}

void costly_gaps_compact(struct costly_gaps *gaps, struct store *store, const atomic_bool *stop) {
    uint64_t began_ms = clock_monotonic_ms();
    if (began_ms < gaps->rest_until_ms)
        return;
    AUTO(gap_release) struct costly_gap gap = take_due(gaps);
    if (!gap.begin)
        return;
    struct error err;
    if (!store_purge(store, slice_of_string(gap.begin), slice_of_string(gap.end), stop, &err))
        log_warning("%s", err.cause);
    uint64_t now_ms = clock_monotonic_ms();
    gaps->rest_until_ms = now_ms + REST_FACTOR * (now_ms - began_ms);
}
