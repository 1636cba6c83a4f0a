#include "gc/backlog.h"

#include "gc/pass/classify.h"
#include "gc/pins/hold.h"
#include "keys/schema/hlc.h"

static bool count_markers(struct snapshot *snapshot, enum family family, uint64_t *staging,
                          uint64_t *others, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = rows_scan(snapshot, &arena, family, NO_SLICE);
    struct slice key;
    struct row row;
    for (size_t seen = 0; seen < GC_MARKERS_COUNTED_MAX && row_next(scan, &key, &row); seen++) {
        struct marker marker;
        bool is_staging = marker_decode(row.value, &marker, err) && marker.state == MARKER_STAGING;
        (*(is_staging ? staging : others))++;
    }
    return scan_status(scan, err);
}

static bool read_oldest_age(struct collector *collector, struct snapshot *snapshot,
                            uint64_t *age_ms, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(scan_t) scan = scan_open(snapshot, key_queue_end(&arena, collector->queue_start_ts),
                                       key_prefix_end(&arena, family_prefix(FAMILY_QUEUE)));
    struct slice key;
    struct row row;
    struct queue_entry entry;
    if (row_next(scan, &key, &row) && key_parse_queue(key, &entry)) {
        uint64_t now_ts = cluster_now(collector->cluster);
        *age_ms = hlc_to_ms(now_ts - MIN(entry.queued_ts, now_ts));
        collector->queue_start_ts = entry.queued_ts;
    }
    return scan_status(scan, err);
}

bool backlog_measure(struct collector *collector, struct gc_status *out, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    struct progress progress;
    struct holds holds;
    if (!progress_read(snapshot, &progress, err) || !hold_list(collector->cluster, &holds, err))
        return false;
    out->backup_holds = holds.count;
    /* A node that is joining has no sentinel rows yet, so a scan would step over everything that is
     * being copied to it. */
    if (progress.index == 0)
        return true;
    out->queue_depth = progress.queue_depth;
    uint64_t *staging = &out->staging_attempts;
    return (out->queue_depth == 0 ||
            read_oldest_age(collector, snapshot, &out->oldest_age_ms, err)) &&
           count_markers(snapshot, FAMILY_MARKER, staging, &out->pending_releases, err) &&
           count_markers(snapshot, FAMILY_CLEANUP, staging, &out->pending_buckets, err);
}
