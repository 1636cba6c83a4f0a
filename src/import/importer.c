#include "src/import/importer.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/thread/thread.h"
#include "src/base/thread/worker.h"
#include "src/import/pass.h"
#include "src/import/version/copy.h"
#include "src/object/pause.h"

enum {
    INTERVAL_MS = SECOND_MS,
    /* A stop waits this long for the keys that events have named. */
    DRAIN_PATIENCE_MS = 30 * SECOND_MS,
    WARNING_INTERVAL_MS = MINUTE_MS,
};

struct runner {
    struct import_run *run;
    GThread *thread;
    atomic_bool has_ended;
    uint64_t drain_end_ms; /* 0 until a stop is ordered. */
};

struct importer {
    const struct objects *objects;
    struct worker *_Atomic worker;
    atomic_bool stop;
    uint64_t warned_ms;
    GMutex lock; /* Is held to change `runners`, and to read it outside the worker's thread. */
    GPtrArray *runners;
};

static void *carry_out(void *data) {
    struct runner *runner = data;
    pass_run_all(runner->run);
    runner->has_ended = true;
    return NULL;
}

static bool start_runner(struct importer *importer, const struct import_job *job,
                         struct error *err) {
    g_autofree struct runner *runner = g_new0(struct runner, 1);
    if (!import_run_take(importer->objects, job, &runner->run, err))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&importer->lock);
    runner->run->stop = importer->stop;
    runner->thread = thread_try_start("import", carry_out, runner);
    if (!runner->thread) {
        import_run_free(runner->run);
        return error_set(err, ERR_INTERNAL, "no thread is left");
    }
    log_info("this node %s the import from '%s'", job->record.runner ? "resumes" : "begins",
             job->name.ptr);
    g_ptr_array_add(importer->runners, g_steal_pointer(&runner));
    return true;
}

/* Returns how many changed keys it leaves behind. */
static uint64_t end_runner(struct importer *importer, struct runner *runner) {
    runner->run->stop = true;
    g_thread_join(runner->thread);
    g_mutex_lock(&importer->lock);
    g_ptr_array_remove(importer->runners, runner);
    g_mutex_unlock(&importer->lock);
    uint64_t pending_keys = runner->run->pending_keys;
    import_run_free(runner->run);
    g_free(runner);
    return pending_keys;
}

static struct runner *find_runner(const struct importer *importer, struct slice name) {
    for (size_t i = 0; i < importer->runners->len; i++) {
        struct runner *runner = importer->runners->pdata[i];
        if (slice_equal(runner->run->job.name, name))
            return runner;
    }
    return NULL;
}

/* New keys to the remote end a runner too, and the next one resumes with them. */
static bool is_outdated(const struct runner *runner, const GArray *jobs, struct arena *arena) {
    const struct import_job *taken = &runner->run->job;
    for (size_t i = 0; i < jobs->len && !runner->has_ended; i++) {
        const struct import_job *job = &g_array_index(jobs, struct import_job, i);
        if (slice_equal(job->name, taken->name))
            return job->is_orphan || job->record.run != taken->record.run ||
                   job->record.runner != taken->record.runner ||
                   !slice_equal(remote_record_encode(arena, &job->remote.record),
                                remote_record_encode(arena, &taken->remote.record));
    }
    return true;
}

static void set_progress(struct decision *decision G_GNUC_UNUSED, struct import_record *record,
                         void *context) {
    record->progress = *(const struct import_progress *)context;
}

static bool publish(const struct importer *importer, const struct runner *runner,
                    const struct import_job *job, struct error *err) {
    AUTO_ARENA arena = {0};
    struct import_record now = job->record;
    now.progress = import_run_progress(runner->run, &arena);
    return slice_equal(import_record_encode(&arena, &now),
                       import_record_encode(&arena, &job->record)) ||
           import_edit(importer->objects, job, set_progress, &now.progress, err);
}

static void set_stopped(struct decision *decision G_GNUC_UNUSED, struct import_record *record,
                        void *context) {
    record->state = IMPORT_STOPPED;
    record->progress = (struct import_progress){.pending_keys = *(const uint64_t *)context};
}

static bool stop(struct importer *importer, struct runner *runner, const struct import_job *job,
                 struct error *err) {
    if (runner && !runner->drain_end_ms)
        runner->drain_end_ms = clock_monotonic_ms() + DRAIN_PATIENCE_MS;
    if (runner && runner->run->pending_keys && clock_monotonic_ms() < runner->drain_end_ms)
        return publish(importer, runner, job, err);
    uint64_t pending_keys =
        runner ? end_runner(importer, runner) : job->record.progress.pending_keys;
    return copy_abort_leftovers(importer->objects, job->name, err) &&
           import_edit(importer->objects, job, set_stopped, &pending_keys, err);
}

static bool tend(struct importer *importer, const struct import_job *job, bool is_paused,
                 struct error *err) {
    struct runner *runner = find_runner(importer, job->name);
    if (job->is_orphan)
        return copy_abort_leftovers(importer->objects, job->name, err) &&
               import_clear_orphan(importer->objects, job->name, &importer->stop, err);
    if (job->record.state == IMPORT_STOPPING)
        return stop(importer, runner, job, err);
    if (job->record.state != IMPORT_RUNNING || is_paused)
        return true;
    return runner ? publish(importer, runner, job, err) : start_runner(importer, job, err);
}

static void warn(struct importer *importer, const struct error *err) {
    bool is_expected = err->code == ERR_PRECONDITION || error_status(err) == 503;
    if (is_expected ||
        (importer->warned_ms && clock_monotonic_ms() - importer->warned_ms < WARNING_INTERVAL_MS))
        return;
    importer->warned_ms = clock_monotonic_ms();
    log_warning("an import cannot go on: %s", err->cause);
}

static bool read_jobs(const struct importer *importer, struct arena *arena, GArray *out,
                      bool *is_paused, struct error *err) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(importer->objects->cluster);
    return import_list(snapshot, arena, out, err) &&
           (!out->len || pause_read(snapshot, is_paused, err));
}

static void look_after(void *context) {
    struct importer *importer = context;
    AUTO_ARENA arena = {0};
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(struct import_job));
    bool is_paused = false;
    struct error err;
    if (!importer->stop && cluster_is_leader(importer->objects->cluster) &&
        !read_jobs(importer, &arena, jobs, &is_paused, &err)) {
        warn(importer, &err);
        return;
    }
    for (size_t i = importer->runners->len; i-- > 0;)
        if (is_outdated(importer->runners->pdata[i], jobs, &arena))
            end_runner(importer, importer->runners->pdata[i]);
    for (size_t i = 0; i < jobs->len; i++)
        if (!tend(importer, &g_array_index(jobs, struct import_job, i), is_paused, &err))
            warn(importer, &err);
}

struct importer *importer_new(const struct objects *objects) {
    struct importer *importer = g_new0(struct importer, 1);
    importer->objects = objects;
    importer->runners = g_ptr_array_new();
    g_mutex_init(&importer->lock);
    return importer;
}

void importer_start(struct importer *importer) {
    importer->worker = worker_start("importer", INTERVAL_MS, look_after, importer);
}

void importer_wake(struct importer *importer) {
    if (importer->worker)
        worker_wake(importer->worker);
}

void importer_interrupt(struct importer *importer) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&importer->lock);
    importer->stop = true;
    for (size_t i = 0; i < importer->runners->len; i++)
        ((struct runner *)importer->runners->pdata[i])->run->stop = true;
}

void importer_free(struct importer *importer) {
    if (!importer)
        return;
    importer_interrupt(importer);
    worker_stop(importer->worker);
    while (importer->runners->len)
        end_runner(importer, importer->runners->pdata[0]);
    g_ptr_array_unref(importer->runners);
    g_mutex_clear(&importer->lock);
    g_free(importer);
}
