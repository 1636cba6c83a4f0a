#include "src/placement/repair/repair.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/extent/shard_jobs.h"
#include "src/placement/repair/drive_drain.h"
#include "src/placement/repair/extent_repair.h"
#include "src/placement/repair/lone_check.h"
#include "src/placement/repair/repair_page.h"

enum {
    POLL_MS = 100,
    /* After a pass, repair rests this many times as long as the scan took, unless the roster
     * changes. */
    REST_FACTOR = 4,
    REST_MIN_MS = 500,
    RETRY_MAX_MS = 30 * SECOND_MS,
    /* Lost chunks are recounted this often, because no event tells repair that they have been
     * uploaded again, or that their objects have been deleted. */
    LOSS_RECOUNT_MS = 5 * MINUTE_MS,
    /* Balancing gives way to a new pass after this long, so that no failure waits for it. */
    BALANCING_MS_MAX = MINUTE_MS,
    TOPOLOGY_AGE_MS_MAX = 100,
};

struct repair {
    struct replicas *replicas;
    struct repair_settings settings;
    struct worker *worker;
    atomic_bool stopping;

    /* Only the worker thread uses these. */
    uint64_t roster_version;
    uint64_t pass_index; /* Of the log, when the last pass began. */
    uint64_t rest_until_ms;
    uint64_t due_at_ms;
    uint64_t drains_due_ms;
    uint64_t retry_ms;
    uint64_t
        scan_wait_ms;    /* The interval, or what is left of it if the pass has scanned nothing. */
    uint64_t pulling_ms; /* This field and the next two describe the running pass. */
    bool has_counted;
    uint64_t lacking; /* The chunks that the pass has yet to try to fetch. */
    uint64_t last_backlog;
    uint64_t balanced_up_to;             /* The id of the extent after which balancing resumes. */
    uint64_t stock_returns[DRIVE_SLOTS]; /* Each drive's returns when its shards were counted. */

    GMutex lock; /* Guards the rest. */
    uint64_t seen_events;
    uint64_t awaited_chunks;
    struct repair_status status;
};

/* Returns a sum that changes with every event that calls for a pass. */
static uint64_t count_events(struct repair *repair) {
    struct replicas *replicas = repair->replicas;
    AUTO_ROSTER roster = cluster_roster(replicas->cluster);
    struct chunk_stats chunk_store = chunk_store_stats(replicas->chunk_store);
    uint64_t events = replicas->repair_requests + chunk_store.damaged_copies +
                      chunk_store.mended_copies + drive_set_changes(replicas->drives);
    /* The shift keeps a change in the small counts from cancelling a change of the roster. */
    events += roster->versionstamp << 16;
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer =
            peers_status(cluster_peers(replicas->cluster), roster->members[i].id);
        events += peer.changes + peer.gauges[GAUGE_RUN] + peer.gauges[GAUGE_DEGRADED_WRITES] +
                  peer.gauges[GAUGE_SHARD_EVENTS];
        /* The odd factors keep two masks that change at once from cancelling each other. */
        events += (peer.gauges[GAUGE_DRIVES_DOWN] * 0x9e3779b97f4a7c15 +
                   peer.gauges[GAUGE_DRIVES_FULL] * 0xbf58476d1ce4e5b9) *
                  (2 * i + 1);
    }
    return events;
}

static void publish_locked(struct repair *repair) {
    struct peers *peers = cluster_peers(repair->replicas->cluster);
    peers_set_gauge(peers, GAUGE_UNDER_REPLICATED, repair->status.under_replicated);
    peers_set_gauge(peers, GAUGE_AWAITED_CHUNKS, repair->awaited_chunks);
    peers_set_gauge(peers, GAUGE_UNRECOVERABLE, repair->status.unrecoverable);
    peers_set_gauge(peers, GAUGE_REPAIR_PENDING, repair->status.is_pending);
}

static void report_page(struct repair *repair, struct repair_page *page) {
    struct repair_page_totals *totals = &page->totals;
    struct repair_status *status = &repair->status;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repair->lock);
    status->progress_percent = page->reached.bytes[0] * 100 / 256;
    /* Until this pass meets a missing chunk and counts the rest, the last pass's figure is the
     * better estimate. */
    uint64_t least = repair->has_counted ? 0 : status->under_replicated;
    status->under_replicated = MAX(least, totals->under_replicated + repair->lacking);
    repair->awaited_chunks =
        MAX(repair->awaited_chunks, totals->short_chunks + totals->unfetched + repair->lacking);
    status->unrecoverable = MAX(status->unrecoverable, totals->unrecoverable);
    status->pulled_chunks += totals->pulled_chunks;
    status->pulled_bytes += totals->pulled_bytes;
    uint64_t *left_bytes = status->census.needed_bytes ? &status->census.needed_bytes
                                                       : &status->census.balancing_bytes;
    *left_bytes -= page->has_begun ? 0 : MIN(*left_bytes, totals->pulled_bytes);
    status->dropped_chunks += totals->dropped_chunks;
    totals->pulled_chunks = totals->pulled_bytes = totals->dropped_chunks = 0;
    publish_locked(repair);
}

static bool may_continue(struct repair *repair, const struct repair_page *page, struct error *err) {
    AUTO_ROSTER roster = cluster_roster(repair->replicas->cluster);
    return (!repair->stopping && roster->versionstamp == page->roster->versionstamp) ||
           error_set(err, ERR_UNAVAILABLE, "it was cut short");
}

/* Reports what a step has done, and then rests for as long as the rate demands. */
static void end_pull(struct repair *repair, struct repair_page *page, uint64_t began_ms) {
    uint64_t bytes = page->totals.pulled_bytes;
    uint64_t end_ms = began_ms + bytes * SECOND_MS / repair->settings.bytes_per_second;
    report_page(repair, page);
    for (uint64_t now_ms; (now_ms = clock_monotonic_ms()) < end_ms && !repair->stopping;)
        clock_sleep(MIN(end_ms - now_ms, POLL_MS));
    repair->pulling_ms += bytes ? clock_monotonic_ms() - began_ms : 0;
}

/* Goes through the extents from *after on, which becomes 0 at the end. */
static bool repair_level(struct repair *repair, struct repair_page *page, int level,
                         uint64_t *after, uint64_t deadline_ms, struct error *err) {
    g_autofree struct topology *topology = NULL;
    uint64_t seen_ms = 0;
    do {
        AUTO_ARENA arena = {0};
        struct extent_row extent;
        uint64_t began_ms = clock_monotonic_ms();
        if (!may_continue(repair, page, err) ||
            !extent_row_next_now(repair->replicas, *after, &arena, &extent, err))
            return false;
        if (!topology || began_ms - seen_ms >= TOPOLOGY_AGE_MS_MAX) {
            g_free(topology);
            topology = replicas_topology(repair->replicas, page->roster);
            seen_ms = began_ms;
        }
        if (extent.id)
            extent_repair(page, topology, &extent, level);
        end_pull(repair, page, began_ms);
        *after = extent.id;
    } while (*after && clock_monotonic_ms() < deadline_ms);
    return true;
}

struct census_watch {
    struct repair *repair;
    const struct repair_page *page;
};

static bool may_census_continue(void *context, struct error *err) {
    const struct census_watch *watch = context;
    return may_continue(watch->repair, watch->page, err);
}

/* A drive that is back may have other files than it had. */
static bool take_stock(struct repair *repair, struct error *err) {
    drive_mask returned = 0;
    FOR_EACH_DRIVE(drive, repair->replicas->drives) {
        uint64_t returns = drive->returns;
        returned |= returns != repair->stock_returns[drive->slot] ? DRIVE_BIT(drive) : 0;
        repair->stock_returns[drive->slot] = returns;
    }
    return shard_job_take_stock(repair->replicas->drives, returned, time(NULL) - 60, err);
}

static bool repair_extents(struct repair *repair, struct repair_page *page,
                           struct extent_census *census, struct error *err) {
    if (!take_stock(repair, err) || !extent_repair_count_strays(page, err) ||
        !extent_census_take(page, census, may_census_continue, &(struct census_watch){repair, page},
                            err))
        return false;
    g_mutex_lock(&repair->lock);
    repair->status.census = *census;
    g_mutex_unlock(&repair->lock);
    report_page(repair, page);
    for (int level = 0; level < LEVEL_BALANCING; level++)
        if (census->needed_levels >> level & 1 &&
            !repair_level(repair, page, level, &(uint64_t){0}, UINT64_MAX, err))
            return false;
    return true;
}

static bool pull_page(struct repair *repair, struct repair_page *page, struct error *err) {
    if (!repair->has_counted && repair_page_lacking(page)) {
        if (!repair_page_count_lacking(page, &repair->lacking, err))
            return false;
        repair->has_counted = true;
    }
    while (page->pulled_up_to < page->count) {
        uint64_t began_ms = clock_monotonic_ms();
        size_t lacking_before = repair_page_lacking(page);
        if (!may_continue(repair, page, err) || !repair_page_pull_some(page, err))
            return false;
        repair->lacking -= MIN(repair->lacking, lacking_before - repair_page_lacking(page));
        end_pull(repair, page, began_ms);
    }
    return true;
}

static bool repair_chunks(struct repair *repair, struct repair_page *page, struct error *err) {
    struct lone_check check = lone_check_begin(repair->replicas, page->roster);
    uint64_t left_ms = lone_check_time_left_ms(&check, repair->settings.interval_ms);
    if (left_ms && g_hash_table_size(page->lost_extents) == 0) {
        repair->scan_wait_ms = left_ms;
        return true;
    }
    while (!page->is_last) {
        if (!may_continue(repair, page, err) || !repair_page_read(page, err) ||
            !pull_page(repair, page, err) || !repair_page_check_owners(page, err))
            return false;
        report_page(repair, page);
    }
    lone_check_end(&check, !page->totals.unrecoverable && !page->totals.unfetched);
    return true;
}

static bool run_pass(struct repair *repair, struct repair_page *page, struct error *err) {
    /* The pass must see the references of the write that called for it. */
    struct cluster *cluster = repair->replicas->cluster;
    if (!cluster_catch_up(cluster, &page->index, err))
        return false;
    repair->pass_index = page->index = cluster_progress(cluster).index;
    uint64_t damaged_copies = chunk_store_stats(repair->replicas->chunk_store).damaged_copies;
    struct extent_census census;
    if (!repair_extents(repair, page, &census, err) || !repair_chunks(repair, page, err))
        return false;
    if (!page->totals.unfetched) {
        shortfall_note_repaired(&repair->replicas->shortfall, page->index, damaged_copies);
        replicas_refresh_shortfall(repair->replicas);
    }
    page->has_begun = false;
    return !census.has_balancing ||
           repair_level(repair, page, LEVEL_BALANCING, &repair->balanced_up_to,
                        clock_monotonic_ms() + BALANCING_MS_MAX, err);
}

/* Sets the time of the next pass. Returns whether work is left that another pass may get done. */
static bool schedule_next_pass(struct repair *repair, const struct repair_page_totals *totals,
                               bool succeeded, uint64_t scan_ms) {
    uint64_t backlog = totals->unfetched + totals->awaited + totals->unclaimed + !succeeded;
    bool is_stuck = backlog && backlog == repair->last_backlog;
    repair->last_backlog = backlog;
    repair->retry_ms = is_stuck ? MIN(2 * repair->retry_ms, RETRY_MAX_MS) : REST_MIN_MS;
    repair->rest_until_ms = clock_monotonic_ms() + MAX(REST_FACTOR * scan_ms, REST_MIN_MS);
    uint64_t interval_ms = repair->scan_wait_ms;
    if (totals->unrecoverable)
        interval_ms = MIN(interval_ms, LOSS_RECOUNT_MS);
    repair->due_at_ms = clock_monotonic_ms() + (backlog ? repair->retry_ms : interval_ms);
    return backlog > 0;
}

static void run_pass_and_report(struct repair *repair, const struct roster *roster) {
    g_autofree struct repair_page *page = g_new0(struct repair_page, 1);
    page->replicas = repair->replicas;
    page->roster = roster;
    g_autoptr(GHashTable) lost_extents =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    page->lost_extents = lost_extents;
    repair->roster_version = roster->versionstamp;
    repair->scan_wait_ms = repair->settings.interval_ms;
    repair->pulling_ms = 0;
    repair->has_counted = false;
    repair->lacking = 0;
    uint64_t began_ms = clock_monotonic_ms();
    struct error err;
    bool succeeded = run_pass(repair, page, &err);
    if (!succeeded && err.code != ERR_UNAVAILABLE && err.code != ERR_NO_QUORUM)
        log_error("repair: %s", err.cause);
    uint64_t scan_ms = succeeded ? clock_monotonic_ms() - began_ms - repair->pulling_ms : 0;
    const struct repair_page_totals *totals = &page->totals;
    bool has_backlog = schedule_next_pass(repair, totals, succeeded, scan_ms);
    if (succeeded && totals->unrecoverable)
        log_error("%" PRIu64 " chunks are on no node: 'talus admin damage' names their objects",
                  totals->unrecoverable);
    if (succeeded && !totals->unfetched && !totals->unclaimed)
        peers_set_gauge(cluster_peers(repair->replicas->cluster), GAUGE_SETTLED_VERSION,
                        roster->versionstamp);

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repair->lock);
    repair->status.is_pending = has_backlog;
    repair->status.progress_percent = 100;
    if (succeeded) {
        repair->status.passes++;
        repair->status.under_replicated = totals->under_replicated;
        repair->status.unrecoverable = totals->unrecoverable;
        repair->awaited_chunks = totals->short_chunks + totals->unfetched;
    }
    publish_locked(repair);
}

/* The pass of a draining node makes the owners read every chunk that it holds, so the pass waits
 * until all active members have fetched what they lacked. */
static bool may_start_pass(const struct replicas *replicas, const struct roster *roster) {
    const struct member *own = roster_find(roster, cluster_node_id(replicas->cluster));
    if (!own || own->state != MEMBER_DRAINING)
        return own && own->state == MEMBER_ACTIVE;
    for (size_t i = 0; i < roster->count; i++) {
        struct peer_status peer =
            peers_status(cluster_peers(replicas->cluster), roster->members[i].id);
        if (roster->members[i].state == MEMBER_ACTIVE &&
            (!peer.is_up || peer.gauges[GAUGE_SETTLED_VERSION] != roster->versionstamp))
            return false;
    }
    return true;
}

static void run_if_due(void *context) {
    struct repair *repair = context;
    AUTO_ROSTER roster = cluster_roster(repair->replicas->cluster);
    uint64_t now_ms = clock_monotonic_ms();
    uint64_t events = count_events(repair);
    uint64_t missed_index = shortfall_missed_index(repair->replicas->cluster, roster);
    g_mutex_lock(&repair->lock);
    if (events != repair->seen_events || missed_index > repair->pass_index)
        repair->due_at_ms = 0;
    repair->seen_events = events;
    bool is_due = now_ms >= repair->due_at_ms;
    repair->status.is_pending |= is_due;
    publish_locked(repair);
    g_mutex_unlock(&repair->lock);
    if (now_ms >= repair->drains_due_ms) {
        drive_drain_finish(repair->replicas, roster, &repair->status.census);
        /* It lists a draining drive, which may take long. */
        repair->drains_due_ms = now_ms + REST_FACTOR * (clock_monotonic_ms() - now_ms) + POLL_MS;
    }
    if (!may_start_pass(repair->replicas, roster))
        return;
    if (roster->versionstamp != repair->roster_version ||
        (is_due && now_ms >= repair->rest_until_ms))
        run_pass_and_report(repair, roster);
}

struct repair *repair_new(struct replicas *replicas, struct repair_settings settings) {
    struct repair *repair = g_new0(struct repair, 1);
    repair->replicas = replicas;
    repair->settings = settings;
    repair->status = (struct repair_status){.is_pending = true, .progress_percent = 100};
    publish_locked(repair);
    return repair;
}

void repair_start(struct repair *repair) {
    repair->worker = worker_start("repair", POLL_MS, run_if_due, repair);
    worker_wake(repair->worker);
}

void repair_free(struct repair *repair) {
    if (!repair)
        return;
    repair->stopping = true;
    worker_stop(repair->worker);
    g_free(repair);
}

struct repair_status repair_status(struct repair *repair) {
    uint64_t events = count_events(repair);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repair->lock);
    struct repair_status status = repair->status;
    status.is_pending |= events != repair->seen_events;
    return status;
}
