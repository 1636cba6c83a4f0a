#include "raft/state/rows.h"

bool row_get(struct snapshot *snapshot, struct slice key, struct arena *arena, struct row *out,
             struct error *err) {
    struct slice stored;
    if (!snapshot_get_cached(snapshot, key, arena, &stored, err))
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

bool rows_read_count(struct snapshot *snapshot, const struct sha256 *sha, struct count_record *out,
                     bool *is_present, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    *out = (struct count_record){0};
    if (!row_get(snapshot, key_count(&arena, sha), &arena, &row, err))
        return false;
    if (is_present)
        *is_present = row.value.ptr != NULL;
    return !row.value.ptr || count_record_decode(row.value, out, err);
}

bool rows_read_stack(struct snapshot *snapshot, uint64_t id, struct stack_record *out,
                     struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    return row_get(snapshot, key_by_id(&arena, FAMILY_STACK, id), &arena, &row, err) &&
           stack_record_decode(row.value, out, err);
}

bool rows_read_extent(struct snapshot *snapshot, uint64_t id, struct arena *arena,
                      struct extent_record *out, struct error *err) {
    struct row row;
    return row_get(snapshot, key_by_id(arena, FAMILY_EXTENT, id), arena, &row, err) &&
           extent_record_decode(row.value, out, err);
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
