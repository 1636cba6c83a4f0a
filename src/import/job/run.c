#include "src/import/job/run.h"

#include "src/base/clock.h"
#include "src/base/log.h"
#include "src/base/random.h"
#include "src/import/source/source.h"
#include "src/object/audited.h"

enum {
    TRIES = 5,
    THROTTLED_TRIES = 30,
    MISMATCH_TRIES = 2,
    PAUSE_MS_MAX = 5 * SECOND_MS,
    REST_POLL_MS = 20,
    NOTES_PER_COMMIT = 100,
};

uint64_t import_hash(struct slice text) {
    if (!text.len)
        return 0;
    struct sha256 digest = sha256_of(text);
    return cursor_fixed(&(struct cursor){.rest = sha256_slice(&digest)}, 8);
}

struct taking {
    uint64_t runner;
    GString *value; /* The job as it was taken. */
};

static void take(struct decision *decision, struct import_record *record, void *context) {
    const struct taking *taking = context;
    record->runner = taking->runner;
    g_string_truncate(taking->value, 0);
    slice_append(taking->value, import_record_encode(decision->arena, record));
}

static int compare_keys(const void *a, const void *b, void *context G_GNUC_UNUSED) {
    return g_bytes_compare(a, b);
}

const struct objects *import_as_actor(const struct objects *objects, struct slice remote,
                                      struct arena *arena) {
    struct actor *actor = arena_new(arena, struct actor, 1);
    actor->operation = SLICE("Import");
    actor->session = arena_join(arena, SLICE("import/"), remote);
    return audited_as(objects, actor, arena);
}

bool import_run_take(const struct objects *objects, const struct import_job *job,
                     struct import_run **out, struct error *err) {
    g_autoptr(GString) value = g_string_new(NULL);
    if (!import_edit(objects, job, take, &(struct taking){random_id(), value}, err))
        return false;
    struct import_run *run = g_new0(struct import_run, 1);
    struct arena *arena = &run->arena;
    run->objects = import_as_actor(objects, job->name, arena);
    run->job.name = arena_copy(arena, job->name);
    run->job.remote.name = run->job.name;
    run->origin = import_hash(job->remote.record.url);
    run->busy_keys = g_tree_new_full(compare_keys, NULL, (GDestroyNotify)g_bytes_unref, NULL);
    g_mutex_init(&run->lock);
    g_cond_init(&run->key_freed);
    if (!import_record_decode(arena_copy(arena, slice_of_string(value)), &run->job.record, err) ||
        !remote_record_decode(remote_record_encode(arena, &job->remote.record),
                              &run->job.remote.record, err)) {
        import_run_free(run);
        return false;
    }
    run->expected_versions = run->job.record.progress.expected_versions;
    run->expected_bytes = run->job.record.progress.expected_bytes;
    *out = run;
    return true;
}

void import_run_free(struct import_run *run) {
    g_tree_unref(run->busy_keys);
    g_cond_clear(&run->key_freed);
    g_mutex_clear(&run->lock);
    arena_release(&run->arena);
    g_free(run);
}

struct import_progress import_run_progress(struct import_run *run, struct arena *arena) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    return (struct import_progress){
        run->versions,
        run->bytes,
        run->expected_versions,
        run->expected_bytes,
        run->pending_keys,
        run->hears_events,
        arena_copy(arena, slice_of(run->waiting_threads ? run->obstacle : ""))};
}

struct import_link import_link_open(struct import_run *run) {
    return (struct import_link){run, {&run->job.remote, run->objects->vault, .stop = &run->stop}};
}

void import_link_close(struct import_link *link) {
    remote_link_close(&link->remote);
}

bool import_rest(const struct import_run *run, uint64_t duration_ms) {
    for (uint64_t end_ms = clock_monotonic_ms() + duration_ms;
         !run->stop && clock_monotonic_ms() < end_ms;)
        clock_sleep(REST_POLL_MS);
    return !run->stop;
}

static bool wait_out(const struct import_link *link, unsigned waits, const struct error *obstacle) {
    struct import_run *run = link->run;
    g_mutex_lock(&run->lock);
    run->waiting_threads++;
    g_strlcpy(run->obstacle, error_message(obstacle), sizeof run->obstacle);
    g_mutex_unlock(&run->lock);
    bool goes_on = remote_back_off(&link->remote, waits, PAUSE_MS_MAX);
    g_mutex_lock(&run->lock);
    run->waiting_threads--;
    g_mutex_unlock(&run->lock);
    return goes_on;
}

static unsigned tries_for(const struct error *err) {
    if (err->code == ERR_SLOW_DOWN)
        return THROTTLED_TRIES;
    if (err->code == ERR_BAD_DIGEST || err->code == ERR_VERSION_EXISTS ||
        err->code == ERR_NO_SUCH_UPLOAD)
        return MISMATCH_TRIES;
    return error_status(err) == 503 && err->code != ERR_SOURCE_CHANGED ? TRIES : 1;
}

bool import_retry(struct import_link *link, struct import_retry *retry, const struct error *err) {
    struct error outage = *err;
    if (*link->remote.stop)
        return false;
    if (err->code == ERR_NO_QUORUM || err->code == ERR_DISK_FULL ||
        (tries_for(err) > 1 && !source_is_up(&link->remote, &outage))) {
        retry->failures = 0;
        return wait_out(link, ++retry->waits, &outage);
    }
    return ++retry->failures < tries_for(err) &&
           remote_back_off(&link->remote, retry->failures, PAUSE_MS_MAX);
}

GBytes *import_lock_key(struct import_run *run, const struct import_bucket *bucket,
                        struct slice key) {
    GString *path = g_string_new(bucket->name);
    g_string_append_c(path, '/');
    slice_append(path, key);
    GBytes *held = g_string_free_to_bytes(path);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    while (g_tree_lookup(run->busy_keys, held))
        g_cond_wait(&run->key_freed, &run->lock);
    g_tree_insert(run->busy_keys, held, held);
    return held;
}

void import_unlock_key(struct import_run *run, GBytes *held) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    g_tree_remove(run->busy_keys, held);
    g_cond_broadcast(&run->key_freed);
}

void import_add_totals(const struct import_run *run, struct decision *decision,
                       struct counters totals) {
    txn_sum(decision->txn, import_totals_key(decision->arena, run->job.name),
            counters_encode(decision->arena, &totals));
}

bool import_run_edit(struct import_run *run, import_edit_fn *edit, void *context) {
    AUTO_IMPORT_LINK link = import_link_open(run);
    struct error err;
    for (unsigned waits = 1; !run->stop; waits++) {
        if (import_edit(run->objects, &run->job, edit, context, &err))
            return true;
        if (waits == 1 && err.code != ERR_PRECONDITION)
            log_warning("the import from '%s' cannot store its progress: %s", run->job.name.ptr,
                        err.cause);
        if (err.code == ERR_PRECONDITION || !wait_out(&link, waits, &err))
            run->stop = true;
    }
    return false;
}

struct saving {
    const struct import_run *run;
    const struct import_pass *pass;
    const struct import_checkpoint *checkpoint;
    const GPtrArray *notes;
    enum note_kind kind;
    size_t first;
};

static void save_notes(struct decision *decision, struct import_record *record G_GNUC_UNUSED,
                       void *context) {
    const struct saving *saving = context;
    const struct import_pass *pass = saving->pass;
    for (size_t i = saving->first; i < MIN(saving->notes->len, saving->first + NOTES_PER_COMMIT);
         i++)
        txn_set(decision->txn,
                import_note_key(decision->arena, saving->run->job.name, pass->number, saving->kind,
                                pass->tally.notes[saving->kind] + i),
                slice_of_bytes(saving->notes->pdata[i]));
}

static void save_checkpoint(struct decision *decision G_GNUC_UNUSED, struct import_record *record,
                            void *context) {
    const struct saving *saving = context;
    record->pass = *saving->pass;
    record->checkpoint = *saving->checkpoint;
}

/* A note counts only once the tally includes it. After a crash, others are written in its place. */
bool import_run_save(struct import_run *run, struct import_pass *pass,
                     const struct import_checkpoint *checkpoint, const struct findings *findings) {
    struct saving saving = {run, pass, .checkpoint = checkpoint};
    for (saving.kind = 0; saving.kind < NOTE_KINDS; saving.kind++) {
        saving.notes = findings->notes[saving.kind];
        for (saving.first = 0; saving.first < saving.notes->len; saving.first += NOTES_PER_COMMIT)
            if (!import_run_edit(run, save_notes, &saving))
                return false;
    }
    tally_add(&pass->tally, &findings->tally);
    return import_run_edit(run, save_checkpoint, &saving);
}
