#include "src/repack/repack.h"

#include "keys/schema/feed.h"
#include "keys/schema/hlc.h"
#include "raft/state/rows.h"
#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/base/thread/worker.h"
#include "src/peer/call.h"
#include "src/repack/backfill.h"
#include "src/repack/recode.h"
#include "src/repack/rewrite.h"

enum {
    /* The backlog is looked at ten times within --repack-after, within these bounds. */
    LOOKS = 10,
    INTERVAL_MIN_MS = 200,
    INTERVAL_MAX_MS = MINUTE_MS,
    POLL_MS = SECOND_MS, /* For extents that need a new geometry. */
    BARRIER_POLL_MS = 50,
    ORDER_PATIENCE_MS = 5 * SECOND_MS,
    PROJECTOR_PATIENCE_MS = 5 * SECOND_MS,
    /* A step of a run is tried again if it fails, since it may have lost a race with another node,
     * or have lacked the room that it has freed by now. */
    RUN_TRIES = 4,
    RETRY_REST_MS = 500, /* In this time, news of another node's failed drive arrives. */
};

const char *const repack_state_names[REPACK_STATES] = {
    [REPACK_IDLE] = "idle",         [REPACK_BACKGROUND] = "background",
    [REPACK_STACKING] = "stacking", [REPACK_WAITING] = "waiting",
    [REPACK_CLEANING] = "cleaning",
};

struct repack {
    struct repack_job job;
    struct gc *gc;
    struct repack_settings settings;
    struct worker *_Atomic worker;
    counter_t failures;
    atomic_bool is_held_back;
    char last_logged[sizeof((struct error){0}.cause)]; /* Only the worker thread uses these two. */
    uint64_t looked_ms;

    GMutex lock; /* Guards the rest. */
    atomic_bool is_ordered;
    _Atomic uint64_t run_id;
    enum repack_state state;
    uint64_t last_run_ms;
    struct error run_failure;
};

static struct cluster *cluster_of(const struct repack *repack) {
    return repack->job.replicas->cluster;
}

static void set_state(struct repack *repack, enum repack_state state) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repack->lock);
    repack->state = state;
}

static bool must_yield(void *context) {
    struct repack *repack = context;
    return !repack->job.stopping && !repack->job.is_urgent && !repack->is_ordered &&
           gc_clients_are_busy(repack->gc);
}

/* The older versions are all listed first, so that each bucket's are stacked in order. Extents are
 * rewritten after every round, so that a long backlog does not keep their space. */
static bool work_in_background(struct repack *repack, struct error *err) {
    struct repack_job *job = &repack->job;
    struct cluster *cluster = cluster_of(repack);
    bool is_listed;
    job->moves_everything = job->replicas->repacks_everything;
    if ((cluster_is_leader(cluster) && !backfill_run(job, err)) ||
        !backfill_is_done(job, &is_listed, err))
        return false;
    bool succeeded = is_listed || recode_if_due(job, err);
    for (bool has_worked = is_listed; has_worked && succeeded && !repack->is_ordered;) {
        struct backlog_cutoff cutoff = {.modified_ms = hlc_to_ms(hlc_grace_boundary(
                                            cluster_now(cluster), repack->settings.after_ms))};
        struct error later;
        has_worked = false;
        succeeded &= recode_if_due(job, err);
        succeeded &= rewrite_damaged(job, &(bool){false}, succeeded ? err : &later);
        succeeded &= backlog_run_round(job, cutoff, &has_worked, succeeded ? err : &later);
        succeeded &= rewrite_wasteful(job, REWRITE_DUE, succeeded ? err : &later);
    }
    return succeeded;
}

/* These failures pass by themselves, or are reported elsewhere. */
static bool is_passing(const struct error *err) {
    return err->code == ERR_SOURCE_CHANGED || err->code == ERR_UNAVAILABLE ||
           err->code == ERR_NO_QUORUM;
}

static void run_in_background(struct repack *repack) {
    struct error err;
    set_state(repack, REPACK_BACKGROUND);
    pace_begin((unsigned)repack->settings.pace_percent, must_yield, repack);
    bool succeeded = work_in_background(repack, &err);
    pace_end();
    set_state(repack, REPACK_IDLE);
    repack->failures += !succeeded;
    if (!succeeded && !is_passing(&err) && !g_str_equal(err.cause, repack->last_logged))
        log_error("repack: %s", err.cause);
    g_strlcpy(repack->last_logged, succeeded ? "" : err.cause, sizeof repack->last_logged);
}

/* Dropping the copies in packs comes between the jobs: it frees room for the next, and finds the
 * stacks that a later upload can heal. */
static bool stack_all(struct repack *repack, struct error *err) {
    struct repack_job *job = &repack->job;
    uint64_t index;
    job->moves_everything = job->replicas->repacks_everything;
    if (!backfill_run(job, err) || !cluster_catch_up(cluster_of(repack), &index, err))
        return false;
    struct backlog_cutoff cutoff = {.index = cluster_progress(cluster_of(repack)).index};
    for (bool has_worked = true; has_worked;) {
        has_worked = false;
        if (!backlog_run_round(job, cutoff, &has_worked, err) ||
            !rewrite_wasteful(job, REWRITE_DUE, err))
            return false;
    }
    return gc_drop_repacked(repack->gc, err) && rewrite_damaged(job, &(bool){false}, err) &&
           rewrite_wasteful(job, REWRITE_ALL_DEAD, err) && recode_all(job, err);
}

static bool sweep_and_stack(struct repack *repack, struct error *err) {
    struct error ignored;
    /* A sweep that could not clean its packs, as on a full disk, has still reclaimed its chunks. */
    if (!gc_run_pass(repack->gc, PASS_RELEASE, err) ||
        (!gc_run_pass(repack->gc, PASS_SWEEP, err) && err->code != ERR_DISK_FULL))
        return false;
    if (cluster_format(cluster_of(repack)) < FORMAT_2 || stack_all(repack, err))
        return true;
    if (!rewrite_wasteful(&repack->job, REWRITE_DUE, &ignored) ||
        !gc_drop_repacked(repack->gc, &ignored))
        log_warning("repack: %s", ignored.cause);
    return false;
}

/* With `counts_unordered`, so does a node that the order of this run has yet to reach. */
static bool is_any_stacking(struct repack *repack, bool counts_unordered) {
    AUTO_ROSTER roster = cluster_roster(cluster_of(repack));
    for (size_t i = 0; i < roster->count; i++) {
        struct repack_status status;
        struct error ignored;
        if (roster->members[i].id != cluster_node_id(cluster_of(repack)) &&
            repack_ask(repack, roster->members[i].id, 0, &status, &ignored) &&
            (status.state == REPACK_STACKING ||
             (counts_unordered && status.run_id != repack->run_id)))
            return true;
    }
    return false;
}

static bool has_changes_up_to(struct cluster *cluster, uint64_t position) {
    AUTO_ARENA arena = {0};
    struct slice feed = family_prefix(FAMILY_CHANGE);
    g_autoptr(scan_t) scan =
        scan_open(store_latest(cluster_store(cluster)), key_after(&arena, feed),
                  feed_entry_key(&arena, feed, position + 1));
    return scan_next(scan, &(struct slice){0}, &(struct slice){0});
}

/* The change log has the names of deleted objects until the projectors have taken them. */
static void await_projectors(struct repack *repack) {
    AUTO_ARENA arena = {0};
    struct row row;
    struct feed_mark tail;
    struct error ignored;
    if (!row_get(store_latest(cluster_store(cluster_of(repack))), family_prefix(FAMILY_CHANGE),
                 &arena, &row, &ignored) ||
        !feed_mark_decode(row.value, &tail, &ignored))
        return;
    uint64_t deadline_ms = clock_monotonic_ms() + PROJECTOR_PATIENCE_MS;
    while (has_changes_up_to(cluster_of(repack), tail.position) && !repack->job.stopping &&
           clock_monotonic_ms() < deadline_ms)
        clock_sleep(BARRIER_POLL_MS);
}

/* A running download keeps what it may still read, as it does against a sweep. That is no failure.
 */
static bool clean_up(struct repack *repack, struct error *err) {
    uint64_t index;
    if (!cluster_catch_up(cluster_of(repack), &index, err) || !gc_drop_repacked(repack->gc, err))
        return false;
    await_projectors(repack);
    bool is_purged = gc_purge(repack->gc, err);
    repack->is_held_back = !is_purged && err->code == ERR_SLOW_DOWN;
    return is_purged || repack->is_held_back;
}

static bool try_step(struct repack *repack, bool (*step)(struct repack *, struct error *),
                     struct error *err) {
    for (int tries = 0; tries < RUN_TRIES && repack_job_step(&repack->job, err); tries++) {
        clock_sleep(tries > 1 ? RETRY_REST_MS : 0);
        if (step(repack, err))
            return true;
    }
    return false;
}

static void run_to_the_end(struct repack *repack) {
    g_mutex_lock(&repack->lock);
    repack->is_ordered = false;
    repack->state = REPACK_STACKING;
    g_mutex_unlock(&repack->lock);
    struct error err;
    struct error later;
    uint64_t began_ms = clock_monotonic_ms();
    bool succeeded = try_step(repack, sweep_and_stack, &err);
    set_state(repack, REPACK_WAITING);
    while (!repack->job.stopping &&
           is_any_stacking(repack, clock_monotonic_ms() - began_ms < ORDER_PATIENCE_MS))
        clock_sleep(BARRIER_POLL_MS);
    set_state(repack, REPACK_CLEANING);
    succeeded &= try_step(repack, clean_up, succeeded ? &err : &later);
    /* Such a file may hold deleted data, which a run promises to erase. */
    succeeded = succeeded && gc_require_no_doubtful_file(repack->gc, &err);
    if (!succeeded && !repack->job.stopping)
        log_error("repack: %s", err.cause);
    repack->failures += !succeeded;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repack->lock);
    repack->state = REPACK_IDLE;
    repack->last_run_ms = clock_wall_ms();
    repack->run_failure = succeeded ? (struct error){0} : err;
}

static uint64_t find_interval_ms(const struct repack *repack) {
    return CLAMP(repack->settings.after_ms / LOOKS, INTERVAL_MIN_MS, INTERVAL_MAX_MS);
}

static void work(void *context) {
    struct repack *repack = context;
    bool is_due = repack->job.replicas->has_recoding_due ||
                  clock_monotonic_ms() - repack->looked_ms >= find_interval_ms(repack);
    if (is_due && !repack->is_ordered && cluster_format(cluster_of(repack)) >= FORMAT_2) {
        run_in_background(repack);
        repack->looked_ms = clock_monotonic_ms();
    }
    if (repack->is_ordered)
        run_to_the_end(repack);
}

static struct repack_status apply_order(struct repack *repack, uint64_t run_id) {
    const struct repack_job *job = &repack->job;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&repack->lock);
    if (run_id) {
        repack->is_ordered = true;
        repack->run_id = run_id;
    }
    if (run_id && repack->worker)
        worker_wake(repack->worker);
    /* A node that waits at the barrier must not also count as stacking, or two such nodes would
     * wait for each other. */
    bool is_queued = repack->is_ordered && repack->state != REPACK_WAITING;
    struct repack_status status = {
        .state = is_queued ? REPACK_STACKING : repack->state,
        .run_id = repack->run_id,
        .extents = extent_store_files(job->replicas->extents),
        .extent_bytes = extent_store_bytes(job->replicas->extents),
        .examined_bytes = job->examined_bytes,
        .job_bytes = job->job_bytes,
        .job_percent = job->job_percent,
        .written_bytes = job->written_bytes,
        .rewritten_bytes = job->rewritten_bytes,
        .failures = repack->failures,
        .last_run_ms = repack->last_run_ms,
        .is_held_back = repack->is_held_back,
    };
    g_strlcpy(status.run_failure, repack->run_failure.cause, sizeof status.run_failure);
    return status;
}

/* The request is the run's id. The answer is the numbers of struct repack_status, each as
 * a varint, and then its text. */
static bool handle_call(void *repack, struct peer_request *request, struct error *err) {
    uint64_t run_id = cursor_varint(&request->body);
    if (!peer_request_check(request, err))
        return false;
    struct repack_status status = apply_order(repack, run_id);
    const uint64_t fields[] = {status.state,        status.run_id,         status.extents,
                               status.extent_bytes, status.examined_bytes, status.job_bytes,
                               status.job_percent,  status.written_bytes,  status.failures,
                               status.last_run_ms,  status.is_held_back};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        codec_put_varint(request->answer, fields[i]);
    codec_put_bytes(request->answer, slice_of(status.run_failure));
    return true;
}

bool repack_ask(struct repack *repack, uint64_t id, uint64_t run_id, struct repack_status *out,
                struct error *err) {
    struct cluster *cluster = cluster_of(repack);
    if (id == cluster_node_id(cluster)) {
        *out = apply_order(repack, run_id);
        return true;
    }
    if (peers_status(cluster_peers(cluster), id).gauges[GAUGE_FORMAT_NEWEST] < FORMAT_2)
        return error_set(err, ERR_NO_QUORUM, "it is down, or its build has no repack");
    g_autoptr(GString) body = g_string_new(NULL);
    codec_put_varint(body, run_id);
    AUTO_CALL call = {0};
    struct cursor answer;
    if (!call_begin(&call, cluster_peers(cluster), id, CALL_REPACK, slice_of_string(body), err) ||
        !call_next(&call, &answer, err))
        return false;
    *out = (struct repack_status){.state = cursor_at_most(&answer, REPACK_STATES - 1)};
    uint64_t *fields[] = {&out->run_id,         &out->extents,   &out->extent_bytes,
                          &out->examined_bytes, &out->job_bytes, &out->job_percent,
                          &out->written_bytes,  &out->failures,  &out->last_run_ms};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        *fields[i] = cursor_varint(&answer);
    out->is_held_back = cursor_at_most(&answer, 1);
    cursor_text(&answer, out->run_failure, sizeof out->run_failure);
    return !answer.failed || error_set(err, ERR_NO_QUORUM, "its answer is malformed");
}

struct repack *repack_new(struct replicas *replicas, struct gc *gc,
                          struct repack_settings settings) {
    struct repack *repack = g_new0(struct repack, 1);
    repack->job.replicas = replicas;
    repack->gc = gc;
    repack->settings = settings;
    peers_handle(cluster_peers(replicas->cluster), CALL_REPACK, handle_call, repack);
    return repack;
}

void repack_start(struct repack *repack) {
    repack->looked_ms = clock_monotonic_ms();
    repack->worker = worker_start("repack", MIN(find_interval_ms(repack), POLL_MS), work, repack);
    if (repack->is_ordered)
        worker_wake(repack->worker);
}

void repack_interrupt(struct repack *repack) {
    repack->job.stopping = true;
}

void repack_free(struct repack *repack) {
    if (!repack)
        return;
    repack_interrupt(repack);
    worker_stop(repack->worker);
    g_free(repack);
}
