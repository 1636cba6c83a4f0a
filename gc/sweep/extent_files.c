#include "gc/sweep/extent_files.h"

#include "gc/sweep/stray_extent.h"
#include "src/base/io/file.h"
#include "src/base/thread/pace.h"
#include "src/extent/extent_file.h"
#include "src/placement/extents/extent_rows.h"
#include "src/placement/extents/extent_rpc.h"

enum {
    LIST_MAX = 64 * GC_PAGE
};

struct suspect {
    uint64_t id;
    bool has_changed; /* This node has applied a change of its row. */
};

void extent_files_release(struct extent_files *files) {
    g_clear_pointer(&files->suspects, g_array_unref);
}

static void add_suspect(struct extent_files *files, struct suspect suspect) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    if (!files->suspects)
        files->suspects = g_array_new(FALSE, FALSE, sizeof suspect);
    if (files->suspects->len < LIST_MAX)
        g_array_append_val(files->suspects, suspect);
    else
        files->needs_full_scan = true;
}

void extent_files_note(struct extent_files *files, uint64_t id) {
    add_suspect(files, (struct suspect){id, .has_changed = true});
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

static bool have_owners_read(struct replicas *replicas, struct snapshot *snapshot, uint64_t id) {
    AUTO_ARENA arena = {0};
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    struct extent_record record;
    struct error ignored;
    member_mask owners = extent_owners(roster, id);
    if (!owners || (owners & replicas_own_bit(replicas, roster)) ||
        !rows_read_extent(snapshot, id, &arena, &record, &ignored))
        return false;
    FOR_EACH_MEMBER(position, owners) {
        if (!extent_rpc_probe(replicas, roster->members[position].id, id, &record, true))
            return false;
    }
    return true;
}

/* The rows alone never condemn a file: what they name in its place may be lost. A file that the
 * fence has yet to pass may be about to commit, and is not looked into. */
static bool check_is_surplus(struct collector *collector, struct snapshot *snapshot,
                             struct suspect suspect, bool has_row, uint64_t fence_ts,
                             bool *may_go_on, struct error *err) {
    AUTO_FD fd = -1;
    struct extent_label label;
    *may_go_on = false;
    if (!extent_file_open(collector->replicas->extents, suspect.id, &fd, err))
        return err->code == ERR_CORRUPT;
    if (extent_file_read_label(fd, suspect.id, &label) && label.written_at_ts >= fence_ts)
        *may_go_on = true;
    else if (has_row)
        *may_go_on = have_owners_read(collector->replicas, snapshot, suspect.id);
    else
        *may_go_on = stray_extent_rescue(collector, suspect.id, suspect.has_changed, err);
    return has_row || *may_go_on;
}

static bool unlink_if_unneeded(struct extent_files *files, struct collector *collector,
                               struct suspect suspect, struct error *err) {
    uint64_t id = suspect.id;
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    struct extent_view view;
    uint64_t fence_ts;
    if (!read_view(collector, snapshot, id, &view, err) ||
        !rows_read_fence(snapshot, &fence_ts, err))
        return false;
    if (gc_needs_extent(view))
        return true;
    bool may_go_on;
    if (!check_is_surplus(collector, snapshot, suspect, view.has_row, fence_ts, &may_go_on, err))
        return false;
    if (!may_go_on)
        return true;
    /* The metadata must lead to the new extent even if the log is lost after a power cut. */
    store_sync(cluster_store(collector->cluster));
    uint64_t now_ts = cluster_now(collector->cluster);
    uint64_t kept_ts;
    if (!extent_file_unlink_below(collector->replicas->extents, id, fence_ts, now_ts, &kept_ts,
                                  err))
        return false;
    if (kept_ts != UINT64_MAX)
        add_suspect(files, suspect);
    files->inverted_waiting_ts = MAX(files->inverted_waiting_ts, ~kept_ts);
    return true;
}

uint64_t extent_files_oldest_waiting(const struct extent_files *files) {
    return ~files->inverted_waiting_ts;
}

static int compare_suspects(const void *first, const void *second) {
    const struct suspect *a = first;
    const struct suspect *b = second;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : b->has_changed - a->has_changed;
}

/* Sorts the list by id. Of several entries for one file, the first is then the one that counts. */
static bool take_list(struct extent_files *files, struct collector *collector, GArray **out,
                      struct error *err) {
    g_autoptr(GArray) ids = NULL;
    bool succeeded = !atomic_exchange(&files->needs_full_scan, false) ||
                     extent_files_list(collector->replicas->extents, &ids, err);
    g_mutex_lock(&files->lock);
    *out = files->suspects ? g_steal_pointer(&files->suspects)
                           : g_array_new(FALSE, FALSE, sizeof(struct suspect));
    g_mutex_unlock(&files->lock);
    for (size_t i = 0; ids && i < ids->len; i++)
        g_array_append_vals(*out, &(struct suspect){.id = g_array_index(ids, uint64_t, i)}, 1);
    g_array_sort(*out, compare_suspects);
    return succeeded;
}

/* One file that fails does not keep the others. */
bool extent_files_unlink(struct extent_files *files, struct collector *collector,
                         struct error *err) {
    g_autoptr(GArray) list = NULL;
    files->inverted_waiting_ts = 0;
    bool succeeded = take_list(files, collector, &list, err);
    const struct suspect *suspects = (struct suspect *)list->data;
    for (size_t i = 0; i < list->len && !collector->stopping; i++, pace_rest()) {
        struct error later;
        if (i == 0 || suspects[i].id != suspects[i - 1].id)
            succeeded &=
                unlink_if_unneeded(files, collector, suspects[i], succeeded ? err : &later);
    }
    return succeeded || error_wrap(err, "unlink extents");
}
