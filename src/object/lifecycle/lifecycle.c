#include "src/object/lifecycle/lifecycle.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/worker.h"
#include "src/object/lifecycle/clock_guard.h"
#include "src/object/lifecycle/expiry.h"
#include "src/object/lifecycle/lifecycle_rows.h"
#include "src/object/pause.h"

enum {
    LEADERSHIP_POLL_MS = SECOND_MS
};

const char *const lifecycle_tally_names[SUBJECT_KINDS] = {
    [SUBJECT_CURRENT] = "expired_objects",
    [SUBJECT_NONCURRENT] = "expired_versions",
    [SUBJECT_MARKER] = "expired_markers",
    [SUBJECT_UPLOAD] = "aborted_uploads",
};

static const char *const tally_help[SUBJECT_KINDS] = {
    [SUBJECT_CURRENT] = "Current versions that lifecycle rules deleted or put a delete marker on.",
    [SUBJECT_NONCURRENT] = "Noncurrent versions that lifecycle rules deleted.",
    [SUBJECT_MARKER] = "Delete markers with no version left that lifecycle rules deleted.",
    [SUBJECT_UPLOAD] = "Multipart uploads that lifecycle rules aborted.",
};

struct lifecycle {
    const struct objects *objects;
    size_t page_rows;
    struct clock_guard clock;
    GMutex turn;
    atomic_bool stopping;
    counter_t removed[SUBJECT_KINDS];
    counter_t failures;
    counter_t last_success_ms;

    struct worker *worker;
    uint64_t interval_ms;
    uint64_t next_pass_ms; /* Monotonic. Only the worker uses it. */
};

struct pass {
    struct lifecycle *lifecycle;
    bool is_on_demand;
    struct arena arena;
    /* The buckets that have rules, each with only its name, generation and scope. */
    GArray *buckets;
    bool is_paused;
    size_t first;
    bool resumes; /* Whether the bucket at `first` has a stored position. */
};

static bool must_stop(void *context) {
    const struct pass *pass = context;
    const struct lifecycle *lifecycle = pass->lifecycle;
    bool may_run_periodic =
        cluster_is_leader(lifecycle->objects->cluster) && clock_guard_allows(&lifecycle->clock);
    return lifecycle->stopping || (!pass->is_on_demand && !may_run_periodic);
}

static bool collect_bucket(const struct bucket *bucket, void *context) {
    struct pass *pass = context;
    if (!(bucket->record.documents & 1U << DOCUMENT_LIFECYCLE))
        return true;
    struct bucket kept = {.name = arena_copy(&pass->arena, bucket->name),
                          .record.generation = bucket->record.generation,
                          .scope = arena_copy(&pass->arena, bucket->scope)};
    g_array_append_val(pass->buckets, kept);
    return true;
}

static const struct bucket *bucket_in_turn(const struct pass *pass, size_t turn) {
    return &g_array_index(pass->buckets, struct bucket, (pass->first + turn) % pass->buckets->len);
}

static bool plan_pass(struct pass *pass, struct error *err) {
    g_autoptr(snapshot_t) snapshot = NULL;
    if (!cluster_read(pass->lifecycle->objects->cluster, &snapshot, err) ||
        !pause_read(snapshot, &pass->is_paused, err))
        return false;
    if (pass->is_paused)
        return true;
    if (!bucket_list(snapshot, collect_bucket, pass, err))
        return false;
    for (size_t i = 0; i < pass->buckets->len && !pass->resumes; i++) {
        struct lifecycle_position position;
        if (!lifecycle_read_position(snapshot, bucket_in_turn(pass, i), &pass->arena, &position,
                                     err))
            return false;
        pass->resumes = position.key.len > 0;
        pass->first = pass->resumes ? i : 0;
    }
    return true;
}

static bool run_buckets(struct pass *pass, struct error *err) {
    struct lifecycle *lifecycle = pass->lifecycle;
    struct expiry expiry = {lifecycle->objects, lifecycle->page_rows, must_stop, pass,
                            lifecycle->removed};
    /* A pass on demand must cover everything, so it visits a resumed bucket a second time for the
     * keys before the stored position. */
    size_t turns = pass->buckets->len + (pass->is_on_demand && pass->resumes);
    bool succeeded = true;
    for (size_t turn = 0; turn < turns; turn++) {
        const struct bucket *bucket = bucket_in_turn(pass, turn);
        struct error failure;
        if (expiry_run(&expiry, bucket, &failure))
            continue;
        *err = failure;
        succeeded = error_wrap(err, "bucket '%.*s'", SLICE_ARGS(bucket->name));
        /* The remaining buckets would fail in the same way. */
        if (must_stop(pass) || err->code == ERR_NO_QUORUM)
            break;
    }
    return succeeded;
}

static bool run_pass(struct lifecycle *lifecycle, bool is_on_demand, struct lifecycle_tally *out,
                     struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lifecycle->turn);
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    struct pass pass = {lifecycle, is_on_demand, .buckets = buckets};
    for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
        out->removed[kind] = lifecycle->removed[kind];
    bool succeeded = plan_pass(&pass, err) && run_buckets(&pass, err);
    arena_release(&pass.arena);
    for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++)
        out->removed[kind] = lifecycle->removed[kind] - out->removed[kind];
    out->is_paused = pass.is_paused;
    if (pass.is_paused)
        return error_explain(err, ERR_INVALID_REQUEST,
                             "The store was restored, and its rules wait for '%s'.",
                             PAUSE_RESUME_COMMAND);
    if (succeeded) {
        lifecycle->last_success_ms = clock_wall_ms();
    } else if (!must_stop(&pass)) {
        lifecycle->failures++;
        log_error("lifecycle: %s", err->cause);
    }
    return succeeded;
}

bool lifecycle_run(struct lifecycle *lifecycle, struct lifecycle_tally *out, struct error *err) {
    return clock_guard_trust(&lifecycle->clock, err) && run_pass(lifecycle, true, out, err);
}

/* A new leader runs a pass at once, because it does not know when the last pass ran, and may have
 * one to finish. */
static void tick(void *context) {
    struct lifecycle *lifecycle = context;
    if (!cluster_is_leader(lifecycle->objects->cluster)) {
        lifecycle->next_pass_ms = 0;
        lifecycle->clock.doubted_from_ms = 0;
        return;
    }
    struct error err;
    if (!clock_guard_update(&lifecycle->clock, clock_monotonic_ms(), &err) ||
        !clock_guard_allows(&lifecycle->clock) || clock_monotonic_ms() < lifecycle->next_pass_ms)
        return;
    struct lifecycle_tally tally;
    /* run_pass logs and counts a failure, and the next pass finds the work that was left. */
    run_pass(lifecycle, false, &tally, &err);
    if (!tally.is_paused)
        lifecycle->next_pass_ms = clock_monotonic_ms() + lifecycle->interval_ms;
}

struct lifecycle *lifecycle_new(const struct objects *objects, size_t page_rows) {
    struct lifecycle *lifecycle = g_new0(struct lifecycle, 1);
    lifecycle->objects = objects;
    lifecycle->page_rows = page_rows;
    lifecycle->clock.objects = objects;
    return lifecycle;
}

void lifecycle_start(struct lifecycle *lifecycle, uint64_t interval_ms) {
    lifecycle->interval_ms = interval_ms;
    lifecycle->worker =
        worker_start("lifecycle", MIN(interval_ms, LEADERSHIP_POLL_MS), tick, lifecycle);
    worker_wake(lifecycle->worker);
}

void lifecycle_interrupt(struct lifecycle *lifecycle) {
    lifecycle->stopping = true;
}

void lifecycle_free(struct lifecycle *lifecycle) {
    if (!lifecycle)
        return;
    lifecycle_interrupt(lifecycle);
    worker_stop(lifecycle->worker);
    g_free(lifecycle);
}

bool lifecycle_doubts_clock(const struct lifecycle *lifecycle) {
    return lifecycle->clock.doubted_from_ms != 0;
}

void lifecycle_write_metrics(const struct lifecycle *lifecycle, GString *out) {
    for (enum subject_kind kind = 0; kind < SUBJECT_KINDS; kind++) {
        g_autofree char *name =
            g_strdup_printf("talus_lifecycle_%s_total", lifecycle_tally_names[kind]);
        metrics_counter(out, name, tally_help[kind], lifecycle->removed[kind]);
    }
    metrics_counter(out, "talus_lifecycle_failures_total", "Lifecycle passes that failed.",
                    lifecycle->failures);
    metrics_gauge(out, "talus_lifecycle_doubts_clock",
                  "1 while lifecycle rules wait because the clock has jumped ahead.",
                  lifecycle_doubts_clock(lifecycle));
    metrics_gauge(out, "talus_lifecycle_last_success_timestamp_seconds",
                  "When a lifecycle pass last succeeded here; 0 if none has since the start.",
                  lifecycle->last_success_ms / SECOND_MS);
}
