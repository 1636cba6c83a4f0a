#include "gc/gc.h"

#include "gc/backlog.h"
#include "gc/client_load.h"
#include "gc/delays.h"
#include "gc/pass/cluster_pins.h"
#include "gc/purge.h"
#include "gc/release/releaser.h"
#include "gc/repacked.h"
#include "gc/sweep/costly_gaps.h"
#include "gc/sweep/orphan_scan.h"
#include "gc/sweep/sweeper.h"
#include "gc/sweep/tombstone_ranges.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/base/thread/worker.h"
#include "src/placement/chunks/unindexed_records.h"

enum {
    /* A pass that takes longer than this is falling behind, and stops resting for clients. */
    PACED_MS_MAX = HOUR_MS,
    /* What repack has made surplus waits for the fence as long as --repack-after, within these
     * bounds. */
    SETTLE_MIN_MS = SECOND_MS,
    SETTLE_MAX_MS = MINUTE_MS,
};

const char *const gc_pass_names[GC_PASSES] = {"release", "sweep", "orphan"};

struct pass {
    struct gc *gc;
    enum gc_pass kind;
    GMutex run_lock;
    struct worker *_Atomic worker;
    uint64_t began_ms; /* Only the worker thread uses this. */
    counter_t last_success_ms;
    counter_t failures;
    counter_t failures_in_a_row;
};

struct gc {
    struct collector collector;
    struct gc_settings settings;
    struct unlink_queue unlink_queue;
    struct worker *_Atomic unlinker;
    struct tombstone_ranges tombstone_ranges;
    struct costly_gaps costly_gaps;
    struct worker *_Atomic compactor;
    struct unindexed_records unindexed_records;
    struct worker *_Atomic cleaner;
    struct client_load client_load;
    struct purge *purge;
    struct repacked repacked;
    struct worker *_Atomic dropper;
    atomic_uint waiting_callers; /* Of gc_run_pass. */
    struct pass passes[GC_PASSES];
};

static bool clean_packs(struct gc *gc, struct error *err) {
    struct collector *collector = &gc->collector;
    return unindexed_records_adopt(&gc->unindexed_records, &collector->stopping, err) &&
           chunk_store_clean(collector->chunk_store, &collector->stopping, err);
}

/* If one step fails, the later steps still return what space they can. Without `changes_state`, a
 * release or sweep pass commits nothing, and only returns the space that another node's pass has
 * freed. */
static bool do_pass(struct gc *gc, enum gc_pass kind, bool changes_state, struct error *err) {
    struct collector *collector = &gc->collector;
    uint64_t index;
    if (kind == PASS_RELEASE)
        return !changes_state ||
               (cluster_catch_up(collector->cluster, &index, err) && releaser_run(collector, err));
    struct error later;
    bool succeeded = true;
    if (kind == PASS_ORPHAN) {
        succeeded = orphan_scan_run(collector, err);
        gc->repacked.extent_files.needs_full_scan = true;
    } else if (changes_state) {
        succeeded = sweeper_run(collector, &gc->unlink_queue, err);
    }
    succeeded &= clean_packs(gc, succeeded ? err : &later);
    succeeded &= store_compact_if_due(cluster_store(collector->cluster), &collector->stopping,
                                      succeeded ? err : &later);
    return succeeded;
}

static bool run_pass(struct gc *gc, enum gc_pass kind, bool changes_state, struct error *err) {
    struct pass *pass = &gc->passes[kind];
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pass->run_lock);
    if (!do_pass(gc, kind, changes_state, err)) {
        pass->failures++;
        if (err->code != ERR_NO_QUORUM && err->code != ERR_UNAVAILABLE)
            pass->failures_in_a_row++;
        return error_wrap(err, "%s pass", gc_pass_names[kind]);
    }
    if (gc->collector.stopping)
        return error_explain(err, ERR_UNAVAILABLE, "The node is shutting down.");
    pass->last_success_ms = clock_wall_ms();
    pass->failures_in_a_row = 0;
    return true;
}

bool gc_run_pass(struct gc *gc, enum gc_pass kind, struct error *err) {
    gc->waiting_callers++;
    bool succeeded = run_pass(gc, kind, true, err);
    gc->waiting_callers--;
    return succeeded;
}

bool gc_run(struct gc *gc, struct error *err) {
    bool succeeded = true;
    for (enum gc_pass kind = 0; kind < GC_PASSES; kind++) {
        struct error failure;
        if (!gc_run_pass(gc, kind, &failure)) {
            *err = failure;
            succeeded = false;
        }
    }
    return succeeded;
}

bool gc_purge(struct gc *gc, struct error *err) {
    gc->waiting_callers++;
    bool succeeded = purge_run(gc->purge, err);
    gc->waiting_callers--;
    return succeeded;
}

uint64_t gc_ask_for_purge(struct gc *gc) {
    return purge_ask(gc->purge);
}

bool gc_has_purged(const struct gc *gc, uint64_t ticket) {
    return purge_has_served(gc->purge, ticket);
}

static bool drain_unlink_queue(struct gc *gc, struct error *err) {
    bool succeeded = unlink_queue_drain(&gc->unlink_queue, &gc->collector, err);
    if (!succeeded)
        gc->repacked.has_whole_lists = false;
    return succeeded;
}

/* All is gone through twice, since the first time finds that for which the fence must rise. */
static bool drop_all(struct gc *gc, struct error *err) {
    struct collector *collector = &gc->collector;
    if (!atomic_exchange(&gc->repacked.has_whole_lists, true))
        gc->unlink_queue.needs_full_scan = true;
    /* Repair may be writing a shard of an extent that has just been replaced. */
    g_mutex_lock(&collector->replicas->extents->healing_lock);
    g_mutex_unlock(&collector->replicas->extents->healing_lock);
    gc->repacked.extent_files.needs_full_scan = true;
    repacked_packs_hurry(&collector->repacked_packs);
    return drain_unlink_queue(gc, err) && repacked_drop(&gc->repacked, collector, 0, err) &&
           repacked_drop(&gc->repacked, collector, 0, err);
}

/* A job in the background may have failed meanwhile, on work that it had taken from the lists. */
bool gc_drop_repacked(struct gc *gc, struct error *err) {
    gc->waiting_callers++;
    bool succeeded = drop_all(gc, err) && (gc->repacked.has_whole_lists || drop_all(gc, err)) &&
                     clean_packs(gc, err);
    gc->waiting_callers--;
    return succeeded;
}

bool gc_require_no_doubtful_file(struct gc *gc, struct error *err) {
    return extent_files_require_no_damage(&gc->repacked.extent_files, err);
}

bool gc_clients_are_busy(struct gc *gc) {
    return client_load_may_delay(&gc->client_load, gc->collector.cluster);
}

static bool must_yield(void *context) {
    const struct pass *pass = context;
    struct gc *gc = pass->gc;
    return !gc->collector.stopping && !gc->waiting_callers &&
           !chunk_store_wants_cleaning(gc->collector.chunk_store) &&
           clock_monotonic_ms() - pass->began_ms < PACED_MS_MAX && gc_clients_are_busy(gc);
}

/* A failed pass costs only a delay, since its remaining work is durable and the next pass finds it.
 * Any node can sweep and release, but only the leader does so on a timer. Otherwise all nodes would
 * race for the same rows. */
static void pass_job(void *context) {
    struct pass *pass = context;
    struct collector *collector = &pass->gc->collector;
    struct error err;
    pass->began_ms = clock_monotonic_ms();
    pace_begin((unsigned)pass->gc->settings.pace_percent, must_yield, pass);
    if (!run_pass(pass->gc, pass->kind, cluster_is_leader(collector->cluster), &err) &&
        !collector->stopping)
        log_error("gc: %s", err.cause);
    pace_end();
}

static void wake(struct worker *worker) {
    if (worker)
        worker_wake(worker);
}

static void unlink_job(void *context) {
    struct gc *gc = context;
    uint64_t unlinked_before = gc->collector.counters.unlinked_chunks;
    struct error err;
    if (!drain_unlink_queue(gc, &err))
        log_error("gc: %s", err.cause);
    /* On the leader, the sweep ends by returning the space. A follower runs no such sweep, so its
     * sweep thread is woken to clean the packs. */
    if (gc->collector.counters.unlinked_chunks != unlinked_before &&
        !cluster_is_leader(gc->collector.cluster))
        wake(gc->passes[PASS_SWEEP].worker);
}

static void compact_job(void *context) {
    struct gc *gc = context;
    struct store *store = cluster_store(gc->collector.cluster);
    if (tombstone_ranges_compact(&gc->tombstone_ranges, store, &gc->collector.stopping))
        wake(gc->compactor);
    costly_gaps_compact(&gc->costly_gaps, store, &gc->collector.stopping);
}

static void gap_passed(void *context, struct slice begin, struct slice end, unsigned mib) {
    struct gc *gc = context;
    if (costly_gaps_note(&gc->costly_gaps, begin, end, mib))
        wake(gc->compactor);
}

/* This job does not rest for clients, since their uploads are what fills the disk with
 * duplicates. */
static void clean_job(void *context) {
    struct gc *gc = context;
    struct error err;
    if (chunk_store_wants_cleaning(gc->collector.chunk_store) && !clean_packs(gc, &err))
        log_error("gc: %s", err.cause);
}

static bool must_dropper_yield(void *context) {
    struct gc *gc = context;
    return !gc->collector.stopping && !gc->waiting_callers && gc_clients_are_busy(gc);
}

static void drop_job(void *context) {
    struct gc *gc = context;
    struct collector *collector = &gc->collector;
    uint64_t settle_ms = CLAMP(gc->settings.repack_after_ms, SETTLE_MIN_MS, SETTLE_MAX_MS);
    uint64_t dropped_before = collector->counters.dropped_copies;
    struct error err;
    pace_begin((unsigned)gc->settings.pace_percent, must_dropper_yield, gc);
    bool succeeded =
        repacked_drop(&gc->repacked, collector, settle_ms, &err) &&
        (collector->counters.dropped_copies == dropped_before || clean_packs(gc, &err));
    pace_end();
    if (atomic_exchange(&collector->has_rescued_chunks, false))
        wake(gc->passes[PASS_ORPHAN].worker);
    if (!succeeded && err.code != ERR_NO_QUORUM && err.code != ERR_UNAVAILABLE)
        log_error("gc: %s", err.cause);
}

static bool is_work_for_releaser(struct slice key, struct row row) {
    struct marker marker;
    struct error ignored;
    bool is_marker = slice_starts_with(key, family_prefix(FAMILY_MARKER)) ||
                     slice_starts_with(key, family_prefix(FAMILY_CLEANUP));
    return is_marker && row.value.ptr && marker_decode(row.value, &marker, &ignored) &&
           marker.state != MARKER_STAGING;
}

static void row_changed(void *context, struct slice key, struct row row) {
    struct gc *gc = context;
    if (!row.value.ptr && tombstone_ranges_note(&gc->tombstone_ranges, key))
        wake(gc->compactor);
    /* Only a reclaim deletes a count record. One that names a stack changes when the chunk is
     * repacked, and when it is uploaded again. */
    if (slice_starts_with(key, family_prefix(FAMILY_COUNT))) {
        if (row.value.ptr && !count_record_has_stack(row.value))
            return;
        struct cursor cursor = {.rest = key_scope(FAMILY_COUNT, key)};
        struct sha256 sha;
        cursor_copy(&cursor, sha.bytes, sizeof sha.bytes);
        unlink_queue_add(&gc->unlink_queue, &sha);
        wake(gc->unlinker);
    } else if (slice_starts_with(key, family_prefix(FAMILY_EXTENT))) {
        extent_files_note(&gc->repacked.extent_files, key_id(FAMILY_EXTENT, key));
    } else if (is_work_for_releaser(key, row) || slice_equal(key, TERM_KEY)) {
        wake(gc->passes[PASS_RELEASE].worker);
    }
}

static void state_replaced(void *context) {
    struct gc *gc = context;
    gc->unlink_queue.needs_full_scan = true;
    gc->repacked.extent_files.needs_full_scan = true;
    wake(gc->unlinker);
}

struct gc *gc_new(struct replicas *replicas, struct gc_settings settings) {
    struct cluster *cluster = replicas->cluster;
    struct chunk_store *chunk_store = replicas->chunk_store;
    struct gc *gc = g_new0(struct gc, 1);
    gc->settings = settings;
    gc->collector.cluster = cluster;
    gc->collector.chunk_store = chunk_store;
    gc->collector.replicas = replicas;
    gc->unindexed_records.cluster = cluster;
    gc->unindexed_records.chunk_store = chunk_store;
    gc->collector.grace_ms = settings.grace_ms;
    gc->collector.orphan_grace_ms = settings.orphan_grace_ms;
    for (enum gc_pass kind = 0; kind < GC_PASSES; kind++) {
        gc->passes[kind].gc = gc;
        gc->passes[kind].kind = kind;
    }
    gc->purge = purge_new(&gc->collector, &gc->unindexed_records, (unsigned)settings.pace_percent);
    cluster_watch(cluster, (struct row_watcher){row_changed, state_replaced, gc});
    store_watch_gaps(cluster_store(cluster), (struct gap_watcher){gap_passed, gc});
    cluster_pins_serve(&gc->collector);
    delays_serve(&gc->collector);
    return gc;
}

void gc_start(struct gc *gc) {
    gc->unlinker = worker_start("unlink", gc->settings.interval_ms, unlink_job, gc);
    gc->compactor = worker_start("compact", gc->settings.interval_ms, compact_job, gc);
    gc->cleaner = worker_start("clean", SECOND_MS, clean_job, gc);
    gc->dropper = worker_start("drop", SECOND_MS, drop_job, gc);
    for (enum gc_pass kind = 0; kind < GC_PASSES; kind++) {
        struct pass *pass = &gc->passes[kind];
        uint64_t interval_ms =
            kind == PASS_ORPHAN ? gc->settings.orphan_interval_ms : gc->settings.interval_ms;
        pass->worker = worker_start(gc_pass_names[kind], interval_ms, pass_job, pass);
    }
    purge_start(gc->purge);
    /* Resume what a crash or a restart cut short. */
    gc->repacked.extent_files.needs_full_scan = true;
    worker_wake(gc->passes[PASS_RELEASE].worker);
    worker_wake(gc->unlinker);
}

void gc_interrupt(struct gc *gc) {
    gc->collector.stopping = true;
}

void gc_free(struct gc *gc) {
    if (!gc)
        return;
    gc_interrupt(gc);
    purge_free(gc->purge);
    /* Wait for the sweeper to finish its page, since it needs the row watcher to fill the unlink
     * queue. */
    g_mutex_lock(&gc->passes[PASS_SWEEP].run_lock);
    g_mutex_unlock(&gc->passes[PASS_SWEEP].run_lock);
    cluster_watch(gc->collector.cluster, (struct row_watcher){0});
    store_watch_gaps(cluster_store(gc->collector.cluster), (struct gap_watcher){0});
    worker_stop(gc->unlinker);
    worker_stop(gc->compactor);
    worker_stop(gc->cleaner);
    worker_stop(gc->dropper);
    for (enum gc_pass kind = 0; kind < GC_PASSES; kind++)
        worker_stop(gc->passes[kind].worker);
    unlink_queue_release(&gc->unlink_queue);
    extent_files_release(&gc->repacked.extent_files);
    repacked_packs_release(&gc->collector.repacked_packs);
    tombstone_ranges_release(&gc->tombstone_ranges);
    costly_gaps_release(&gc->costly_gaps);
    g_free(gc);
}

struct collector *gc_collector(struct gc *gc) {
    return &gc->collector;
}

bool gc_read_status(struct gc *gc, struct gc_status *out, struct error *err) {
    *out = (struct gc_status){0};
    for (enum gc_pass kind = 0; kind < GC_PASSES; kind++) {
        out->last_success_ms[kind] = gc->passes[kind].last_success_ms;
        out->failures[kind] = gc->passes[kind].failures;
        out->failures_in_a_row[kind] = gc->passes[kind].failures_in_a_row;
    }
    return backlog_measure(&gc->collector, out, err);
}
