#include "gc/pass/collector.h"

#include "keys/schema/hlc.h"

enum {
    UNLINKS_PER_LOCK = 256 /* Uploads wait while these are judged. */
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

struct evidence {
    uint64_t fence_ts;
    bool has_count_record[UNLINKS_PER_LOCK];
    size_t unlinked_chunks;
    uint64_t unlinked_bytes;
};

/* The snapshot may be old by now. That is safe: a reference that committed since then carried an
 * anchor at or above this fence, and the anchor had raised written_at first. */
static bool judge(size_t position, const struct indexed_chunk *indexed_chunk, void *context) {
    struct evidence *evidence = context;
    struct unlink_view view = {evidence->has_count_record[position], evidence->fence_ts,
                               indexed_chunk->written_at_ts};
    if (!gc_may_unlink(view))
        return false;
    evidence->unlinked_chunks++;
    evidence->unlinked_bytes += indexed_chunk->pack_range.length;
    return true;
}

static bool gather_evidence(struct collector *collector, const struct sha256 *shas, size_t count,
                            struct evidence *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    for (size_t i = 0; i < count; i++) {
        struct row row;
        if (!row_get(snapshot, key_count(&arena, &shas[i]), &arena, &row, err))
            return false;
        out->has_count_record[i] = row.value.ptr != NULL;
    }
    return rows_read_fence(snapshot, &out->fence_ts, err);
}

bool collector_unlink(struct collector *collector, const struct sha256 *shas, size_t count,
                      size_t *unlinked, struct error *err) {
    *unlinked = 0;
    for (size_t first = 0; first < count; first += UNLINKS_PER_LOCK) {
        size_t taken = MIN(count - first, UNLINKS_PER_LOCK);
        struct evidence evidence = {0};
        if (!gather_evidence(collector, shas + first, taken, &evidence, err) ||
            !chunk_store_unlink(collector->chunk_store, shas + first, taken, judge, &evidence, err))
            return error_wrap(err, "unlink chunks");
        *unlinked += evidence.unlinked_chunks;
        collector->counters.unlinked_chunks += evidence.unlinked_chunks;
        collector->counters.unlinked_bytes += evidence.unlinked_bytes;
    }
    return true;
}
