#include "src/placement/chunks/pack_healer.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/pack/chunk_store_internal.h"
#include "src/pack/replay.h"
#include "src/placement/chunks/unindexed_records.h"

enum {
    WATCH_INTERVAL_MS = 200,
    /* Peers look down for a moment at every start, and that must not have every pack rewritten. */
    RISE_PATIENCE_MS = 5 * SECOND_MS,
    RETRY_MS = MINUTE_MS,
};

struct pack_healer {
    struct replicas *replicas;
    struct chunk_store *chunk_store;
    struct mirror_table *table;
    struct worker *watcher;
    struct worker *worker;
    atomic_bool stopping;
    atomic_size_t settled_copies;

    /* Only the watcher uses these. */
    uint64_t settled_ms;
    drive_mask within_reach;

    /* Only the worker uses the rest. */
    uint64_t returns[DRIVE_SLOTS]; /* Each drive's count when it was last scanned. */
    uint64_t changes;
    drive_mask existing;
    uint64_t retry_at_ms;
    drive_mask tried_drives; /* Neither these nor the next packs are tried again until then. */
    GHashTable *tried_heals;
    GHashTable *tried_catch_ups;
};

static void follow_topology(struct pack_healer *healer) {
    AUTO_ROSTER roster = cluster_roster(healer->replicas->cluster);
    g_autofree struct topology *topology = replicas_topology(healer->replicas, roster);
    drive_mask awaited = 0;
    FOR_EACH_DRIVE(drive, healer->replicas->drives) {
        const struct topology_drive *described = topology_find(topology, drive->id);
        awaited |= described && described->is_out ? 0 : DRIVE_BIT(drive);
    }
    healer->table->awaited = awaited;
    size_t copies = topology_pack_copies(topology);
    chunk_store_set_copies(healer->chunk_store, copies);
    uint64_t now_ms = clock_monotonic_ms();
    if (copies <= healer->settled_copies || roster->count == 1 ||
        now_ms - healer->settled_ms >= RISE_PATIENCE_MS) {
        healer->settled_copies = copies;
        healer->settled_ms = now_ms;
    }
}

static void watch(void *context) {
    struct pack_healer *healer = context;
    if (drive_set_has_drives(healer->replicas->drives))
        follow_topology(healer);
    struct drive_view view = mirror_table_view(healer->table);
    healer->replicas->repair_requests +=
        (healer->within_reach & ~(view.readable | view.awaited)) != 0;
    healer->within_reach = view.readable | view.awaited;
    size_t copies = mirror_table_summarize(healer->table).least_copies;
    peers_set_gauge(cluster_peers(healer->replicas->cluster), GAUGE_PACK_COPIES,
                    copies == SIZE_MAX ? 0 : copies + 1);
}

static bool must_begin_anew(const struct pack_healer *healer) {
    return healer->stopping || drive_set_changes(healer->replicas->drives) != healer->changes;
}

/* Returns the drives that have a file which could not be read to its end. */
static drive_mask find_unread(struct mirror_table *table) {
    g_autoptr(GArray) packs = mirror_table_list(table);
    drive_mask unread = 0;
    for (size_t i = 0; i < packs->len; i++) {
        const struct mirror_masks *on = &g_array_index(packs, struct pack_mirrors, i).on;
        unread |= on->present & ~on->known;
    }
    return unread;
}

static void scan_drives(struct pack_healer *healer) {
    struct chunk_store *chunk_store = healer->chunk_store;
    drive_mask due = (~healer->table->scanned | find_unread(healer->table)) & ~healer->tried_drives;
    FOR_EACH_DRIVE(drive, healer->replicas->drives) {
        uint64_t returns = drive->returns;
        due |= returns != healer->returns[drive->slot] ? DRIVE_BIT(drive) : 0;
        healer->returns[drive->slot] = returns;
    }
    due &= drive_set_select(healer->replicas->drives, drive_is_readable) & ~BUILT_IN_BIT;
    if (!due)
        return;
    healer->tried_drives |= due;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&chunk_store->cleaner.lock);
    struct error err;
    if (!pack_watermark_raise(&chunk_store->pack_watermark, 0, 0, &err) ||
        !replay_drives(&chunk_store->pack_watermark, healer->table, due, &err))
        log_error("look at a drive's packs: %s", err.cause);
    healer->replicas->repair_requests++;
}

/* The cleaner forgets a dead pack whose last file was on a drive that has been removed. */
static void follow_removals(struct pack_healer *healer, const GArray *packs, drive_mask existing) {
    for (size_t i = 0; i < packs->len; i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        if (mirrors->on.present & healer->existing & ~existing)
            index_mark_dirty(healer->table->index, mirrors->pack);
    }
    healer->existing = existing;
}

/* Like collection, the healer must not clean a pack of the built-in drive before it has been
 * searched, and the search needs the metadata to be current. */
static bool may_touch(struct pack_healer *healer, const struct pack_mirrors *mirrors) {
    if (!(mirrors->on.present & BUILT_IN_BIT) || healer->chunk_store->is_searched)
        return true;
    struct unindexed_records unindexed = {healer->replicas->cluster, healer->chunk_store};
    struct error ignored;
    return cluster_catch_up(unindexed.cluster, &(uint64_t){0}, &ignored) &&
           unindexed_records_adopt(&unindexed, &healer->stopping, &ignored) && !healer->stopping;
}

/* A pack that could not be read is emptied by repair, and then only has to be cleaned. */
static bool is_worth_trying(const struct pack_healer *healer, uint32_t pack) {
    bool is_live;
    struct error ignored;
    return !g_hash_table_contains(healer->tried_heals, GUINT_TO_POINTER(pack)) ||
           (index_pack_is_live(healer->table->index, pack, &is_live, &ignored) && !is_live);
}

static int compare_copies(const void *a, const void *b, void *view) {
    return (int)mirror_plan_copies(view, a) - (int)mirror_plan_copies(view, b);
}

static void heal_packs(struct pack_healer *healer, GArray *packs, struct drive_view view) {
    g_array_sort_with_data(packs, compare_copies, &view);
    bool may_touch_built_in = true;
    for (size_t i = 0; i < packs->len && !must_begin_anew(healer); i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        view.wanted_copies = healer->settled_copies;
        if (!mirror_plan_is_due(&view, mirrors) || !is_worth_trying(healer, mirrors->pack))
            continue;
        may_touch_built_in = may_touch_built_in && may_touch(healer, mirrors);
        if (mirrors->on.present & BUILT_IN_BIT && !may_touch_built_in)
            continue;
        g_hash_table_add(healer->tried_heals, GUINT_TO_POINTER(mirrors->pack));
        struct error err;
        if (!cleaner_heal(&healer->chunk_store->cleaner, mirrors->pack, &healer->stopping, &err))
            log_error("%s", err.cause);
    }
}

/* Dead packs on a draining drive go now too, since the drain waits for them. */
static void catch_up(struct pack_healer *healer, const GArray *packs,
                     const struct drive_view *view) {
    drive_mask at_hand = view->sound & healer->table->scanned;
    for (size_t i = 0; i < packs->len && !must_begin_anew(healer); i++) {
        const struct pack_mirrors *mirrors = &g_array_index(packs, struct pack_mirrors, i);
        drive_mask due = mirrors->on.behind | (mirrors->live_bytes ? 0 : view->draining);
        if (!(due & mirrors->on.known & at_hand) ||
            g_hash_table_contains(healer->tried_catch_ups, GUINT_TO_POINTER(mirrors->pack)))
            continue;
        if (!may_touch(healer, mirrors))
            return;
        g_hash_table_add(healer->tried_catch_ups, GUINT_TO_POINTER(mirrors->pack));
        struct error err;
        if (!cleaner_catch_up(&healer->chunk_store->cleaner, mirrors->pack, &err))
            log_error("%s", err.cause);
    }
}

static void forget_tries_if_due(struct pack_healer *healer) {
    uint64_t changes = drive_set_changes(healer->replicas->drives);
    if (changes == healer->changes && clock_monotonic_ms() < healer->retry_at_ms)
        return;
    healer->changes = changes;
    healer->retry_at_ms = clock_monotonic_ms() + RETRY_MS;
    healer->tried_drives = 0;
    g_hash_table_remove_all(healer->tried_heals);
    g_hash_table_remove_all(healer->tried_catch_ups);
}

static void work(void *context) {
    struct pack_healer *healer = context;
    if (!drive_set_has_drives(healer->replicas->drives))
        return;
    forget_tries_if_due(healer);
    appender_leave_lost_drives(healer->chunk_store->appender);
    scan_drives(healer);
    struct drive_view view = mirror_table_view(healer->table);
    g_autoptr(GArray) packs = mirror_table_list(healer->table);
    follow_removals(healer, packs, view.existing);
    heal_packs(healer, packs, view);
    catch_up(healer, packs, &view);
}

struct pack_healer *pack_healer_start(struct replicas *replicas) {
    struct pack_healer *healer = g_new0(struct pack_healer, 1);
    healer->replicas = replicas;
    healer->chunk_store = replicas->chunk_store;
    healer->table = &replicas->chunk_store->mirrors;
    healer->settled_copies = 1;
    healer->settled_ms = clock_monotonic_ms();
    healer->tried_heals = g_hash_table_new(NULL, NULL);
    healer->tried_catch_ups = g_hash_table_new(NULL, NULL);
    watch(healer);
    healer->watcher = worker_start("pack-watcher", WATCH_INTERVAL_MS, watch, healer);
    healer->worker = worker_start("pack-healer", SECOND_MS, work, healer);
    return healer;
}

void pack_healer_stop(struct pack_healer *healer) {
    if (!healer)
        return;
    healer->stopping = true;
    worker_stop(healer->worker);
    worker_stop(healer->watcher);
    g_hash_table_unref(healer->tried_heals);
    g_hash_table_unref(healer->tried_catch_ups);
    g_free(healer);
}
