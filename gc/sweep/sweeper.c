#include "gc/sweep/sweeper.h"

#include "gc/pass/cluster_pins.h"
#include "gc/pins/hold.h"
#include "src/base/thread/pace.h"

enum {
    STRETCH_ENTRIES = 128 * GC_PAGE,
    COMPACT_AFTER_ENTRIES = 16 * GC_PAGE,
};

/* Replaces the stretch, of struct queue_entry, with the one that starts at `begin`. */
static bool read_stretch(struct collector *collector, struct slice begin, uint64_t boundary_ts,
                         GArray *stretch, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    g_autoptr(scan_t) scan = scan_open(snapshot, begin, key_queue_end(&arena, boundary_ts));
    struct slice key;
    struct row row;
    g_array_set_size(stretch, 0);
    while (stretch->len < STRETCH_ENTRIES && row_next(scan, &key, &row)) {
        struct queue_entry entry;
        if (!key_parse_queue(key, &entry))
            return error_set(err, ERR_CORRUPT, "a queue entry's key is damaged");
        g_array_append_val(stretch, entry);
    }
    return scan_status(scan, err);
}

struct repair {
    const struct queue_entry *entry;
    enum sweep_case expected;
    bool lost_race;
};

/* Drops an entry that its record disowns. Correct code leaves none, so speed does not matter. */
static bool decide_repair(struct decision *decision, void *context, struct error *err) {
    struct repair *repair = context;
    struct slice count_key = key_count(decision->arena, &repair->entry->sha);
    struct row row;
    if (!decision_read(decision, count_key, &row, err))
        return false;
    repair->lost_race = classify_sweep(repair->entry->queued_ts, row.value) != repair->expected;
    if (repair->lost_race)
        return true;
    txn_delete(decision->txn, key_queue(decision->arena, repair->entry));
    if (repair->expected != SWEEP_CLEAR_STALE_CLAIM)
        return true;
    struct count_record record;
    if (!count_record_decode(row.value, &record, err))
        return false;
    record.queued_ts = 0;
    txn_set(decision->txn, count_key, count_record_encode(decision->arena, &record));
    return true;
}

/* Counts it in *settled, unless it has left the queue or a write has overtaken the verdict. */
static bool settle_if_odd(struct collector *collector, const struct queue_entry *entry,
                          size_t *settled, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    struct row queued;
    struct row count;
    if (!row_get(snapshot, key_queue(&arena, entry), &arena, &queued, err) ||
        !row_get(snapshot, key_count(&arena, &entry->sha), &arena, &count, err))
        return false;
    struct repair repair = {entry, .expected = classify_sweep(entry->queued_ts, count.value)};
    if (!queued.value.ptr || repair.expected == SWEEP_RECLAIM)
        return true;
    if (repair.expected != SWEEP_SKIP_UNREADABLE &&
        !cluster_transact(collector->cluster, decide_repair, &repair, err))
        return false;
    collector->counters.sweep[repair.expected] += !repair.lost_race;
    *settled += !repair.lost_race;
    return true;
}

/* Each reclaim is judged when it is applied, so the counts are read only if one was refused. */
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
    size_t settled = 0;
    for (size_t i = 0; i < count && settled < outcome.lost_races; i++)
        if (!settle_if_odd(collector, &entries[i], &settled, err))
            return false;
    collector->counters.lost_races += outcome.lost_races - settled;
    return true;
}

static int compare_shas(const void *first, const void *second) {
    return sha256_compare(&((const struct queue_entry *)first)->sha,
                          &((const struct queue_entry *)second)->sha);
}

static bool sweep_stretch(struct collector *collector, GArray *stretch,
                          struct unlink_queue *unlink_queue, struct error *err) {
    for (size_t first = 0; first < stretch->len && !collector->stopping; first += GC_PAGE) {
        const struct queue_entry *page = &g_array_index(stretch, struct queue_entry, first);
        if (!sweep_page(collector, page, MIN(stretch->len - first, GC_PAGE), err))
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
    g_autoptr(GArray) stretch = g_array_new(FALSE, FALSE, sizeof(struct queue_entry));
    struct slice begin = family_prefix(FAMILY_QUEUE);
    struct cluster_pins cluster_pins;
    cluster_pins_find(collector, &cluster_pins);
    bool has_spared = false;
    for (size_t count = STRETCH_ENTRIES; count == STRETCH_ENTRIES && !collector->stopping;) {
        if (!read_stretch(collector, begin, boundary_ts, stretch, err))
            return false;
        count = stretch->len;
        if (count == 0)
            break;
        const struct queue_entry *entries = (struct queue_entry *)stretch->data;
        if (!has_spared && collector->counters.sweep[SWEEP_SKIP_UNREADABLE] == 0)
            collector->queue_start_ts = entries[0].queued_ts;
        arena_release(&arena);
        begin = key_after(&arena, key_queue(&arena, &entries[count - 1]));
        /* In the order of the counts and of the index, so that each lookup is near the last. */
        g_array_sort(stretch, compare_shas);
        cluster_pins_spare_needed(collector, &cluster_pins, stretch);
        has_spared |= stretch->len < count;
        if (!sweep_stretch(collector, stretch, unlink_queue, err))
            return false;
        *swept += stretch->len;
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
    /* Every later look at the queue's head would step over what was just deleted. */
    AUTO_ARENA arena = {0};
    if (swept >= COMPACT_AFTER_ENTRIES && !collector->stopping)
        store_compact(cluster_store(collector->cluster), family_prefix(FAMILY_QUEUE),
                      key_queue_end(&arena, boundary_ts));
    return true;
}
