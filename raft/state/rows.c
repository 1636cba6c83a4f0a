#include "raft/state/rows.h"

#include "keys/records/roster.h"

static bool is_read_often(struct slice key) {
    static const enum family families[] = {FAMILY_BUCKET, FAMILY_ACCESS_KEY, FAMILY_DOCUMENT,
                                           FAMILY_GRANT, FAMILY_CHANNEL};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (slice_starts_with(key, family_prefix(families[i])))
            return true;
    return slice_equal(key, ROSTER_KEY);
}

bool row_get(struct snapshot *snapshot, struct slice key, struct arena *arena, struct row *out,
             struct error *err) {
    struct slice stored;
    if (!(is_read_often(key) ? snapshot_get_cached : snapshot_get)(snapshot, key, arena, &stored,
                                                                   err))
        return false;
    *out = row_decode(stored);
    return true;
}

bool row_next(struct scan *scan, struct slice *key, struct row *out) {
    struct slice stored;
    if (!scan_next(scan, key, &stored))
        return false;
    *out = row_decode(stored);
    return true;
}

struct scan *rows_scan(struct snapshot *snapshot, struct arena *arena, enum family family,
                       struct slice scope) {
    struct slice prefix = key_of(arena, family, scope);
    return scan_open(snapshot, prefix, key_prefix_end(arena, prefix));
}

bool rows_read_fence(struct snapshot *snapshot, uint64_t *fence_ts, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(snapshot, family_prefix(FAMILY_FENCE), &arena, &row, err) &&
           number_decode(row.value, fence_ts, err);
}

struct slice progress_encode(struct arena *arena, const struct progress *progress) {
    struct counters counters = {{progress->index, progress->commit_ts, progress->queue_depth}};
    return counters_encode(arena, &counters);
}

bool progress_read(struct snapshot *snapshot, struct progress *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice value;
    struct counters counters;
    if (!snapshot_get(snapshot, PROGRESS_KEY, &arena, &value, err) ||
        !counters_decode(value, &counters, err))
        return false;
    *out = (struct progress){counters.fields[0], counters.fields[1], counters.fields[2]};
    return true;
}
