#include "gc/sweep/extent_files.h"

#include "src/base/thread/pace.h"
#include "src/extent/extent_file.h"
#include "src/placement/extent_rows.h"

enum {
    LIST_MAX = 64 * GC_PAGE
};

void extent_files_release(struct extent_files *files) {
    g_clear_pointer(&files->ids, g_array_unref);
}

void extent_files_note(struct extent_files *files, uint64_t id) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    if (!files->ids)
        files->ids = g_array_new(FALSE, FALSE, sizeof id);
    if (files->ids->len < LIST_MAX)
        g_array_append_val(files->ids, id);
    else
        files->needs_full_scan = true;
}

static bool read_view(struct collector *collector, struct snapshot *snapshot, uint64_t id,
                      struct extent_view *out, struct error *err) {
    AUTO_ARENA arena = {0};
    struct extent_row extent;
    if (!extent_row_get(snapshot, id, &arena, &extent, err))
        return false;
    *out = (struct extent_view){
        .has_row = extent.id != 0,
        .is_holder = extent_record_has_holder(&extent.record, cluster_node_id(collector->cluster))};
    if (!out->has_row || out->is_holder)
        return true;
    struct row row;
    struct roster *roster = arena_new(&arena, struct roster, 1);
    if (!row_get(snapshot, ROSTER_KEY, &arena, &row, err) || !roster_decode(row, roster, err))
        return false;
    member_mask owners = extent_owners(roster, id);
    out->has_all_owners = owners && !(owners & ~extent_holders(roster, &extent.record));
    return true;
}

static bool unlink_if_unneeded(struct extent_files *files, struct collector *collector, uint64_t id,
                               struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    struct extent_view view;
    uint64_t fence_ts;
    if (!read_view(collector, snapshot, id, &view, err) ||
        !rows_read_fence(snapshot, &fence_ts, err))
        return false;
    if (gc_needs_extent(view))
        return true;
    /* The metadata must lead to the new extent even if the log is lost after a power cut. */
    store_sync(cluster_store(collector->cluster));
    uint64_t now_ts = cluster_now(collector->cluster);
    uint64_t kept_ts;
    if (!extent_file_unlink_below(collector->replicas->extents, id, fence_ts, now_ts, &kept_ts,
                                  err))
        return false;
    if (kept_ts != UINT64_MAX)
        extent_files_note(files, id);
    files->inverted_waiting_ts = MAX(files->inverted_waiting_ts, ~kept_ts);
    return true;
}

uint64_t extent_files_oldest_waiting(const struct extent_files *files) {
    return ~files->inverted_waiting_ts;
}

static bool take_list(struct extent_files *files, struct collector *collector, GArray **out,
                      struct error *err) {
    g_mutex_lock(&files->lock);
    *out = g_steal_pointer(&files->ids);
    g_mutex_unlock(&files->lock);
    if (!atomic_exchange(&files->needs_full_scan, false))
        return true;
    g_clear_pointer(out, g_array_unref);
    return extent_files_list(collector->replicas->extents, out, err);
}

/* One file that fails does not keep the others. */
bool extent_files_unlink(struct extent_files *files, struct collector *collector,
                         struct error *err) {
    g_autoptr(GArray) ids = NULL;
    files->inverted_waiting_ts = 0;
    bool succeeded = take_list(files, collector, &ids, err);
    for (size_t i = 0; ids && i < ids->len && !collector->stopping; i++) {
        struct error later;
        succeeded &= unlink_if_unneeded(files, collector, g_array_index(ids, uint64_t, i),
                                        succeeded ? err : &later);
        pace_rest();
    }
    return succeeded || error_wrap(err, "unlink extents");
}
