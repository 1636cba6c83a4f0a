#include "gc/pass/collector.h"

#include "keys/schema/hlc.h"

enum {
    UNLINKS_PER_LOCK = 256 /* Uploads wait while this many chunks are checked. */
};

bool collector_raise_fence(struct collector *collector, uint64_t grace_ms, uint64_t *boundary_ts,
                           struct error *err) {
    *boundary_ts = hlc_grace_boundary(cluster_now(collector->cluster), grace_ms);
    AUTO_TXN txn = {0};
    struct outcome outcome;
    txn_raise_fence(&txn, *boundary_ts);
    return cluster_commit(collector->cluster, &txn, 1, &outcome, err) &&
           outcome_require(&outcome, err);
}

struct unlink_batch {
    struct collector *collector;
    uint64_t fence_ts;
    bool has_count_record[UNLINKS_PER_LOCK];
    bool has_stack[UNLINKS_PER_LOCK];
    size_t unlinked_chunks;
    uint64_t unlinked_bytes;
};

/* The snapshot may be old by now. That is safe: a reference that committed since then carried an
 * anchor at or above this fence, and the anchor had raised written_at first. */
static bool may_unlink(size_t position, const struct indexed_chunk *row, void *context) {
    struct unlink_batch *batch = context;
    struct unlink_view view = {batch->has_count_record[position], batch->fence_ts,
                               row->written_at_ts};
    if (batch->has_stack[position])
        repacked_packs_note(&batch->collector->repacked_packs, row->pack_range.pack,
                            row->written_at_ts);
    if (!gc_may_unlink(view))
        return false;
    batch->unlinked_chunks++;
    batch->unlinked_bytes += row->pack_range.length;
    return true;
}

static bool read_counts_and_fence(struct collector *collector, const struct sha256 *shas,
                                  size_t count, struct unlink_batch *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    for (size_t i = 0; i < count; i++) {
        struct row row;
        if (!row_get(snapshot, key_count(&arena, &shas[i]), &arena, &row, err))
            return false;
        out->has_count_record[i] = row.value.ptr != NULL;
        out->has_stack[i] = count_record_has_stack(row.value);
    }
    return rows_read_fence(snapshot, &out->fence_ts, err);
}

bool collector_unlink(struct collector *collector, const struct sha256 *shas, size_t count,
                      size_t *unlinked, struct error *err) {
    *unlinked = 0;
    for (size_t first = 0; first < count; first += UNLINKS_PER_LOCK) {
        size_t taken = MIN(count - first, UNLINKS_PER_LOCK);
        struct unlink_batch batch = {.collector = collector};
        if (!read_counts_and_fence(collector, shas + first, taken, &batch, err) ||
            !chunk_store_unlink(collector->chunk_store, shas + first, taken, may_unlink, &batch,
                                err))
            return error_wrap(err, "unlink chunks");
        *unlinked += batch.unlinked_chunks;
        collector->counters.unlinked_chunks += batch.unlinked_chunks;
        collector->counters.unlinked_bytes += batch.unlinked_bytes;
    }
    return true;
}
