#include "gc/sweep/orphan_scan.h"

#include "src/base/thread/pace.h"

static bool classify_chunk(struct collector *collector, struct snapshot *snapshot,
                           const struct indexed_chunk *chunk, uint64_t boundary_ts,
                           enum orphan_case *out, uint64_t *count_versionstamp, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row count;
    if (!row_get(snapshot, key_count(&arena, &chunk->sha), &arena, &count, err))
        return false;
    if (count_record_has_stack(count.value))
        repacked_packs_note(&collector->repacked_packs, chunk->pack_range.pack,
                            chunk->written_at_ts);
    struct row queued = {0};
    struct count_record record;
    struct error ignored;
    if (count.value.ptr && count_record_decode(count.value, &record, &ignored) &&
        record.queued_ts) {
        struct queue_entry entry = {record.queued_ts, chunk->sha};
        if (!row_get(snapshot, key_queue(&arena, &entry), &arena, &queued, err))
            return false;
    }
    *out = classify_orphan(
        (struct orphan_view){chunk->written_at_ts, boundary_ts, count.value, queued.value.ptr});
    *count_versionstamp = count.versionstamp;
    return true;
}

static bool requeue(struct collector *collector, const struct sha256 *sha,
                    uint64_t count_versionstamp, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    struct count_record record;
    if (!rows_read_count(snapshot, sha, &record, NULL, err))
        return false;
    AUTO_TXN txn = {0};
    struct queue_entry entry = {cluster_now(collector->cluster), *sha};
    struct slice count_key = key_count(&arena, sha);
    txn_check(&txn, count_key, count_versionstamp);
    txn_set(&txn, count_key,
            count_record_encode(&arena, &(struct count_record){0, entry.queued_ts, record.home}));
    txn_set(&txn, key_queue(&arena, &entry), EMPTY_VALUE);
    struct outcome outcome;
    if (!cluster_commit(collector->cluster, &txn, 1, &outcome, err))
        return false;
    if (outcome.verdict == TXN_COMMITTED)
        collector->counters.orphan[ORPHAN_REQUEUE]++;
    else
        collector->counters.lost_races++;
    return true;
}

static bool scan_page(struct collector *collector, const GArray *page, uint64_t boundary_ts,
                      struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    g_autofree struct sha256 *orphans = g_new(struct sha256, page->len);
    size_t orphan_count = 0;
    for (size_t i = 0; i < page->len; i++) {
        const struct indexed_chunk *chunk = &g_array_index(page, struct indexed_chunk, i);
        enum orphan_case found;
        uint64_t count_versionstamp;
        if (!classify_chunk(collector, snapshot, chunk, boundary_ts, &found, &count_versionstamp,
                            err))
            return false;
        if (found == ORPHAN_RECLAIM)
            orphans[orphan_count++] = chunk->sha;
        else if (found != ORPHAN_REQUEUE)
            collector->counters.orphan[found]++;
        else if (!requeue(collector, &chunk->sha, count_versionstamp, err))
            return false;
    }
    size_t unlinked;
    if (!collector_unlink(collector, orphans, orphan_count, &unlinked, err))
        return false;
    collector->counters.orphan[ORPHAN_RECLAIM] += unlinked;
    collector->counters.orphan[ORPHAN_KEEP_CHANGED] += orphan_count - unlinked;
    return true;
}

bool orphan_scan_run(struct collector *collector, struct error *err) {
    uint64_t boundary_ts;
    if (!collector_raise_fence(collector, collector->orphan_grace_ms, &boundary_ts, err))
        return false;
    struct sha256 last;
    for (const struct sha256 *after = NULL; !collector->stopping; after = &last) {
        g_autoptr(GArray) page = g_array_new(FALSE, FALSE, sizeof(struct indexed_chunk));
        if (!chunk_store_list(collector->chunk_store, after, GC_PAGE, page, err) ||
            !scan_page(collector, page, boundary_ts, err))
            return false;
        if (page->len < GC_PAGE)
            break;
        last = g_array_index(page, struct indexed_chunk, page->len - 1).sha;
        pace_rest();
    }
    return true;
}
