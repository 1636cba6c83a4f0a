#include "gc/sweep/sweeper.h"

#include "gc/pass/cluster_pins.h"
#include "gc/pins/hold.h"
#include "src/base/thread/pace.h"

enum {
    BATCH_ENTRIES = 128 * GC_PAGE,
    COMPACT_AFTER_ENTRIES = 16 * GC_PAGE,
};

/* Replaces the contents of `batch` with the next struct queue_entry rows, from `begin` on. */
static bool read_batch(struct collector *collector, struct slice begin, uint64_t boundary_ts,
                       GArray *batch, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_queue_end(&arena, boundary_ts));
    struct slice key;
    struct row row;
    g_array_set_size(batch, 0);
    while (batch->len < BATCH_ENTRIES && row_next(scan, &key, &row)) {
        struct queue_entry entry;
        if (!key_parse_queue(key, &entry))
            return error_set(err, ERR_CORRUPT, "a queue entry's key is damaged");
        g_array_append_val(batch, entry);
    }
    return scan_status(scan, err);
}

struct stale_entry {
    const struct queue_entry *entry;
    enum sweep_case expected;
    bool lost_race;
};

/* Deletes a queue entry that disagrees with its count record. Correct code leaves no such entry, so
 * speed does not matter. */
static bool decide_drop_stale(struct decision *decision, void *context, struct error *err) {
    struct stale_entry *stale = context;
    struct slice count_key = key_count(decision->arena, &stale->entry->sha);
    struct row row;
    if (!decision_read(decision, count_key, &row, err))
        return false;
    stale->lost_race = classify_sweep(stale->entry->queued_ts, row.value) != stale->expected;
    if (stale->lost_race)
        return true;
    txn_delete(decision->txn, key_queue(decision->arena, stale->entry));
    if (stale->expected != SWEEP_CLEAR_STALE_CLAIM)
        return true;
    struct count_record record;
    if (!count_record_decode(row.value, &record, err))
        return false;
    record.queued_ts = 0;
    txn_set(decision->txn, count_key, count_record_encode(decision->arena, &record));
    return true;
}

/* Handles an entry that disagrees with its count record, or whose record cannot be read, and adds 1
 * to *resolved. It adds nothing if the entry is sound or has left the queue, or if another write
 * has changed the verdict meanwhile. */
static bool resolve_if_inconsistent(struct collector *collector, const struct queue_entry *entry,
                                    size_t *resolved, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    struct row queued;
    struct row count;
    if (!row_get(snapshot, key_queue(&arena, entry), &arena, &queued, err) ||
        !row_get(snapshot, key_count(&arena, &entry->sha), &arena, &count, err))
        return false;
    struct stale_entry stale = {entry, .expected = classify_sweep(entry->queued_ts, count.value)};
    if (!queued.value.ptr || stale.expected == SWEEP_RECLAIM)
        return true;
    if (stale.expected != SWEEP_SKIP_UNREADABLE &&
        !cluster_transact(collector->cluster, decide_drop_stale, &stale, err))
        return false;
    collector->counters.sweep[stale.expected] += !stale.lost_race;
    *resolved += !stale.lost_race;
    return true;
}

/* Each reclaim is checked when it is applied, so the count records are read here only if a reclaim
 * was refused. */
static bool sweep_page(struct collector *collector, const struct queue_entry *entries, size_t count,
                       struct error *err) {
    AUTO_TXN txn = {0};
    for (size_t i = 0; i < count; i++)
        txn_reclaim(&txn, &entries[i]);
    struct outcome outcome;
    if (!cluster_commit(collector->cluster, &txn, 1, &outcome, err) ||
        !outcome_require(&outcome, err))
        return false;
    collector->counters.sweep[SWEEP_RECLAIM] += count - outcome.lost_races;
    size_t resolved = 0;
    for (size_t i = 0; i < count && resolved < outcome.lost_races; i++)
        if (!resolve_if_inconsistent(collector, &entries[i], &resolved, err))
            return false;
    collector->counters.lost_races += outcome.lost_races - resolved;
    return true;
}

static int compare_shas(const void *first, const void *second) {
    return sha256_compare(&((const struct queue_entry *)first)->sha,
                          &((const struct queue_entry *)second)->sha);
}

static bool sweep_batch(struct collector *collector, GArray *batch,
                        struct unlink_queue *unlink_queue, struct error *err) {
    for (size_t first = 0; first < batch->len && !collector->stopping; first += GC_PAGE) {
        const struct queue_entry *page = &g_array_index(batch, struct queue_entry, first);
        if (!sweep_page(collector, page, MIN(batch->len - first, GC_PAGE), err))
            return false;
        /* The unlinker's thread works beside this one, unless it falls behind. */
        if (unlink_queue_is_long(unlink_queue) && !unlink_queue_drain(unlink_queue, collector, err))
            return false;
        pace_rest();
    }
    return true;
}

static bool sweep_queue(struct collector *collector, uint64_t boundary_ts,
                        struct unlink_queue *unlink_queue, uint64_t *swept, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct queue_entry));
    struct slice begin = family_prefix(FAMILY_QUEUE);
    struct cluster_pins pins;
    cluster_pins_find(collector, &pins);
    bool has_spared = false;
    for (size_t count = BATCH_ENTRIES; count == BATCH_ENTRIES && !collector->stopping;) {
        if (!read_batch(collector, begin, boundary_ts, batch, err))
            return false;
        count = batch->len;
        if (count == 0)
            break;
        const struct queue_entry *entries = (struct queue_entry *)batch->data;
        if (!has_spared && collector->counters.sweep[SWEEP_SKIP_UNREADABLE] == 0)
            collector->queue_start_ts = entries[0].queued_ts;
        arena_release(&arena);
        begin = key_after(&arena, key_queue(&arena, &entries[count - 1]));
        /* The count records and the index are sorted by SHA-256 too, so each lookup is near the
         * previous one. */
        g_array_sort(batch, compare_shas);
        cluster_pins_spare_needed(collector, &pins, batch);
        has_spared |= batch->len < count;
        if (!sweep_batch(collector, batch, unlink_queue, err))
            return false;
        *swept += batch->len;
    }
    return true;
}

bool sweeper_run(struct collector *collector, struct unlink_queue *unlink_queue,
                 struct error *err) {
    uint64_t boundary_ts;
    if (!collector_raise_fence(collector, collector->grace_ms, &boundary_ts, err))
        return false;
    uint64_t swept = 0;
    if (!hold_limit_boundary(collector->cluster, &boundary_ts, err) ||
        !sweep_queue(collector, boundary_ts, unlink_queue, &swept, err) ||
        !unlink_queue_drain(unlink_queue, collector, err))
        return false;
    /* Without a compaction, every later search for the queue's head would step over the rows that
     * were just deleted. */
    AUTO_ARENA arena = {0};
    if (swept >= COMPACT_AFTER_ENTRIES && !collector->stopping)
        store_compact(cluster_store(collector->cluster), family_prefix(FAMILY_QUEUE),
                      key_queue_end(&arena, boundary_ts));
    return true;
}
