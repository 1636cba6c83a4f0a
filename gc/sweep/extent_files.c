#include "gc/sweep/extent_files.h"

#include "gc/sweep/stray_extent.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/layout/heal_plan.h"
#include "src/placement/extents/extent_rows.h"
#include "src/placement/extents/shard_rpc.h"

enum {
    LIST_MAX = 64 * GC_PAGE,
    RETRY_MS = 30 * SECOND_MS,
};

struct suspect {
    uint64_t id;
    bool has_changed; /* This node has applied a change of its row. */
};

void extent_files_release(struct extent_files *files) {
    g_clear_pointer(&files->suspects, g_array_unref);
    g_clear_pointer(&files->deferred, g_array_unref);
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

static void defer(struct extent_files *files, struct suspect suspect) {
    if (!files->deferred) {
        files->deferred = g_array_new(FALSE, FALSE, sizeof suspect);
        files->retry_at_ms = clock_monotonic_ms() + RETRY_MS;
    }
    if (files->deferred->len < LIST_MAX)
        g_array_append_val(files->deferred, suspect);
}

void extent_files_note(struct extent_files *files, uint64_t id) {
    add_suspect(files, (struct suspect){id, .has_changed = true});
}

/* One extent's files on this node, as one snapshot shows them. */
struct review {
    struct collector *collector;
    struct suspect suspect;
    struct extent_row extent;
    uint64_t fence_ts;
    GArray *files;
    bool is_rescued;
    bool is_synced;
};

static bool is_target(struct replicas *replicas, const struct extent_row *extent,
                      const struct local_shard *file) {
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(replicas, roster);
    const struct shard_layout *layout = &extent->record.layout;
    struct heal_step step = heal_plan_next(topology, extent->id, layout);
    for (size_t i = 0; step.action == HEAL_PLACE && i < step.count; i++)
        if (step.moves[i].drive == file->drive->id &&
            extent->id + shard_index_at(layout, step.moves[i].position) == file->id)
            return true;
    return false;
}

static bool is_named(const struct extent_row *extent, const struct drive *drive, uint64_t file) {
    const struct shard_layout *layout = &extent->record.layout;
    size_t position = shard_position_on(layout, drive->id);
    return extent->id && position < SHARDS_MAX &&
           extent->id + shard_index_at(layout, position) == file;
}

/* With `must_read`, each is read whole. */
static bool has_stand_in(struct replicas *replicas, const struct extent_row *extent, uint64_t file,
                         bool must_read) {
    const struct shard_layout *layout = &extent->record.layout;
    for (size_t position = 0; position < layout->count; position++) {
        const struct shard *shard = &layout->shards[position];
        struct extent_label label = extent_label_of(extent->id, &extent->record, position);
        struct shard_site site = shard_site_of(replicas, shard->drive);
        if (label.id == file &&
            (shard->is_damaged || site.state > SITE_REMOTE ||
             (must_read && !shard_rpc_is_intact(replicas, site, &label, shard->crc, 0, 0))))
            return false;
    }
    return true;
}

static bool is_needed(const struct review *review, const struct local_shard *file) {
    struct replicas *replicas = review->collector->replicas;
    const struct extent_row *extent = &review->extent;
    struct extent_view view = {.has_row = extent->id != 0};
    if (view.has_row) {
        view.is_wanted =
            is_named(extent, file->drive, file->id) || is_target(replicas, extent, file);
        view.has_stand_in = has_stand_in(replicas, extent, file->id, false);
    }
    return gc_needs_extent(view);
}

/* The rows alone never condemn a file: what they name in its place may be lost. A file that the
 * fence has yet to pass may be about to commit, and is not looked into. */
static bool check_is_surplus(struct review *review, const struct local_shard *file, bool *may_go_on,
                             struct error *err) {
    *may_go_on = file->info.label.id && file->info.label.written_at_ts >= review->fence_ts;
    if (*may_go_on)
        return true;
    if (review->extent.id) {
        *may_go_on = has_stand_in(review->collector->replicas, &review->extent, file->id, true);
        return true;
    }
    review->is_rescued = review->is_rescued ||
                         stray_extent_rescue(review->collector, local_shards_best(review->files),
                                             review->suspect.has_changed, err);
    *may_go_on = review->is_rescued;
    return review->is_rescued;
}

static bool unlink_file(struct extent_files *files, struct review *review,
                        const struct local_shard *file, struct error *err) {
    struct cluster *cluster = review->collector->cluster;
    bool may_go_on;
    if (!drive_is_sound(file->drive) || is_needed(review, file))
        return true;
    if (!check_is_surplus(review, file, &may_go_on, err))
        return false;
    if (!may_go_on) {
        defer(files, review->suspect);
        return true;
    }
    /* The metadata must lead to the new extent even if the log is lost after a power cut. */
    if (!review->is_synced)
        store_sync(cluster_store(cluster));
    review->is_synced = true;
    uint64_t kept_ts;
    if (!shard_job_unlink_below(file->drive, file->id, review->fence_ts, cluster_now(cluster),
                                &kept_ts, err))
        return false;
    if (kept_ts != UINT64_MAX)
        add_suspect(files, review->suspect);
    files->inverted_waiting_ts = MAX(files->inverted_waiting_ts, ~kept_ts);
    return true;
}

/* A drive that is away or fails must not keep the others full, and is scanned when it is back. */
static bool unlink_if_unneeded(struct extent_files *files, struct collector *collector,
                               struct suspect suspect, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct local_shard));
    struct review review = {collector, suspect, .files = found};
    if (!shard_job_find(collector->replicas->drives, suspect.id, found, err) &&
        error_is_lack_of_resources(err))
        return false;
    g_autoptr(snapshot_t) snapshot = cluster_peek(collector->cluster);
    if (!extent_row_get(snapshot, suspect.id, &arena, &review.extent, err) ||
        !rows_read_fence(snapshot, &review.fence_ts, err))
        return false;
    bool succeeded = true;
    for (size_t i = 0; i < found->len && (succeeded || review.extent.id || review.is_rescued); i++)
        succeeded &= unlink_file(files, &review, &g_array_index(found, struct local_shard, i), err);
    return succeeded;
}

uint64_t extent_files_oldest_waiting(const struct extent_files *files) {
    return ~files->inverted_waiting_ts;
}

static int compare_suspects(const void *first, const void *second) {
    const struct suspect *a = first;
    const struct suspect *b = second;
    return a->id != b->id ? (a->id > b->id) - (a->id < b->id) : b->has_changed - a->has_changed;
}

/* Adds the extents of the drive's files that no row names. */
static bool scan_drive(struct collector *collector, struct drive *drive, GArray *out,
                       struct error *err) {
    g_autoptr(GArray) ids = NULL;
    if (!shard_job_list(drive, &ids, err))
        return !drive_is_sound(drive);
    for (size_t i = 0; i < ids->len && !collector->stopping; i++) {
        AUTO_ARENA arena = {0};
        uint64_t file = g_array_index(ids, uint64_t, i);
        struct suspect suspect = {.id = extent_id_of_file(file)};
        struct extent_row extent;
        struct error ignored;
        if (!extent_row_get(store_latest(cluster_store(collector->cluster)), suspect.id, &arena,
                            &extent, &ignored) ||
            !is_named(&extent, drive, file))
            g_array_append_val(out, suspect);
    }
    return true;
}

/* A file that was kept may have become surplus when a drive or node came back. */
static bool is_scan_due(struct extent_files *files, struct collector *collector) {
    AUTO_ROSTER roster = cluster_roster(collector->cluster);
    uint64_t changes =
        drive_set_changes(collector->replicas->drives) + (roster->versionstamp << 16);
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer =
            peers_status(cluster_peers(collector->cluster), roster->members[i].id);
        /* The odd factor keeps two masks that change at once from cancelling each other. */
        changes += peer.changes + peer.gauges[GAUGE_DRIVES_DOWN] * 0x9e3779b97f4a7c15 * (2 * i + 1);
    }
    bool has_changed = files->scanned_changes && changes != files->scanned_changes;
    files->scanned_changes = changes;
    return atomic_exchange(&files->needs_full_scan, false) || has_changed;
}

/* Sorts the list by id. Of several entries for one extent, the first is then the one that counts.
 */
static bool take_list(struct extent_files *files, struct collector *collector, bool scans,
                      GArray **out, struct error *err) {
    bool succeeded = true;
    g_autoptr(GArray) scanned = g_array_new(FALSE, FALSE, sizeof(struct suspect));
    if (files->deferred && (scans || clock_monotonic_ms() >= files->retry_at_ms)) {
        g_array_append_vals(scanned, files->deferred->data, files->deferred->len);
        g_clear_pointer(&files->deferred, g_array_unref);
    }
    if (scans) {
        FOR_EACH_DRIVE(drive, collector->replicas->drives) {
            succeeded &= scan_drive(collector, drive, scanned, err);
        }
    }
    g_mutex_lock(&files->lock);
    *out = files->suspects ? g_steal_pointer(&files->suspects)
                           : g_array_new(FALSE, FALSE, sizeof(struct suspect));
    g_mutex_unlock(&files->lock);
    g_array_append_vals(*out, scanned->data, scanned->len);
    g_array_sort(*out, compare_suspects);
    return succeeded;
}

static void set_damage(struct extent_files *files, const struct error *damage) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    files->damage = *damage;
}

bool extent_files_require_no_damage(struct extent_files *files, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&files->lock);
    return files->damage.code != ERR_CORRUPT ||
           error_set(err, ERR_CORRUPT, "%s", files->damage.cause);
}

/* One file that fails does not keep the others. */
bool extent_files_unlink(struct extent_files *files, struct collector *collector,
                         struct error *err) {
    g_autoptr(GArray) list = NULL;
    files->inverted_waiting_ts = 0;
    bool scans = is_scan_due(files, collector);
    bool succeeded = take_list(files, collector, scans, &list, err);
    const struct suspect *suspects = (struct suspect *)list->data;
    struct error damage = {0};
    size_t damaged = 0;
    for (size_t i = 0; i < list->len && !collector->stopping; i++, pace_rest()) {
        struct error failure;
        if ((i > 0 && suspects[i].id == suspects[i - 1].id) ||
            unlink_if_unneeded(files, collector, suspects[i], &failure))
            continue;
        /* Damage does not pass, so it is not tried again before the next full scan. */
        if (failure.code == ERR_CORRUPT) {
            log_error("gc: unlink extents: %s", failure.cause);
            damage = failure;
            damaged++;
            continue;
        }
        defer(files, suspects[i]);
        if (succeeded)
            *err = failure;
        succeeded = false;
    }
    if (damaged > 1)
        error_wrap(&damage, "one of %zu, which the log names", damaged);
    bool has_judged_all = scans && succeeded && !collector->stopping;
    if (damaged || has_judged_all)
        set_damage(files, &damage);
    return succeeded || error_wrap(err, "unlink extents");
}
