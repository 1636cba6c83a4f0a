#include "src/drive/drive.h"

#include <errno.h>
#include <inttypes.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/thread_pool.h"
#include "src/drive/drive_list.h"

enum {
    /* Trouble that comes this soon after a return is a relapse. Each one doubles the time until the
     * drive is tested again. */
    RELAPSE_MS = 10 * MINUTE_MS,
    RELAPSES_MAX = 8,
    REFUSAL_MS = 2 * SECOND_MS,
    STALL_MS = SECOND_MS,
    WATCH_MS = 250, /* A caller looks at its drive this often. */
};

const char *const drive_role_names[DRIVE_ROLES] = {"waiting", "active", "draining", "removed"};
const char *const drive_health_names[DRIVE_HEALTHS] = {"ok", "failed", "hung", "missing"};

struct drive_call {
    struct drive *drive;
    struct drive_job job;
    void *data;
    _Atomic gint64 last_step_us;
    GCond ended; /* The drive's lock guards the rest. */
    bool has_ended;
    bool is_abandoned;
    bool succeeded;
    struct error err;
};

uint64_t drive_automatic_reserve(uint64_t total_bytes) {
    return CLAMP(total_bytes / 20, 64 * MIB, GIB);
}

uint64_t drive_reserve_bytes(const struct drive *drive) {
    return drive->configured_reserve_bytes == RESERVE_AUTO
               ? drive_automatic_reserve(drive->total_bytes)
               : drive->configured_reserve_bytes;
}

struct drive *drive_new(uint64_t id, size_t slot, const char *path) {
    struct drive *drive = g_atomic_rc_box_new0(struct drive);
    drive->id = id;
    drive->slot = slot;
    drive->lock_fd = -1;
    drive_set_path(drive, path);
    return drive;
}

static void clear_drive(void *drive) {
    file_close_at(&((struct drive *)drive)->lock_fd);
}

void drive_unref(struct drive *drive) {
    g_atomic_rc_box_release_full(drive, clear_drive);
}

void drive_set_path(struct drive *drive, const char *path) {
    g_autofree char *packs = g_build_filename(path, "packs", NULL);
    drive->path = g_intern_string(path);
    drive->packs = g_intern_string(packs);
}

void drive_set_role(struct drive *drive, enum drive_role role) {
    drive->changes += atomic_exchange(&drive->role, role) != role;
}

bool drive_is_sound(const struct drive *drive) {
    return drive->health == HEALTH_OK && drive->role != DRIVE_REMOVED;
}

bool drive_is_readable(const struct drive *drive) {
    return drive->health <= HEALTH_FAILED && drive->role != DRIVE_REMOVED;
}

bool drive_is_in_service(const struct drive *drive) {
    return drive->health == HEALTH_OK && drive->role == DRIVE_ACTIVE;
}

bool drive_takes_data(const struct drive *drive) {
    return drive_is_in_service(drive) && !drive->is_full;
}

static void report_locked(struct drive *drive, enum drive_health health, const char *cause) {
    uint64_t now_ms = clock_monotonic_ms();
    if (drive->health == health || (drive->abandoned_calls && health != HEALTH_HUNG))
        return;
    if (drive->health == HEALTH_OK) {
        bool is_relapse = drive->returned_ms && now_ms - drive->returned_ms < RELAPSE_MS;
        drive->relapses = is_relapse ? MIN(drive->relapses + 1, RELAPSES_MAX) : 0;
        drive->trouble_since_ms = is_relapse ? drive->trouble_since_ms : now_ms;
    }
    drive->test_due_ms = health == HEALTH_MISSING ? 0 : now_ms + (SECOND_MS << drive->relapses);
    g_strlcpy(drive->trouble, cause, sizeof drive->trouble);
    drive->health = health;
    drive->changes++;
    log_error("drive %s is out of service (%s): %s", drive->path, drive_health_names[health],
              cause);
}

void drive_report(struct drive *drive, enum drive_health health, const char *cause) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->lock);
    if (!drive->is_built_in)
        report_locked(drive, health, cause);
}

void drive_report_return(struct drive *drive) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->lock);
    if (drive->health == HEALTH_OK || drive->abandoned_calls)
        return;
    drive->returned_ms = clock_monotonic_ms();
    drive->returns++;
    drive->health = HEALTH_OK;
    drive->changes++;
    log_info("drive %s is in order again", drive->path);
}

struct drive_trouble drive_trouble(struct drive *drive) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->lock);
    struct drive_trouble trouble = {0};
    if (drive->health == HEALTH_OK)
        return trouble;
    trouble.duration_ms = MAX(clock_monotonic_ms() - drive->trouble_since_ms, 1);
    g_strlcpy(trouble.cause, drive->trouble, sizeof trouble.cause);
    return trouble;
}

bool drive_require_identity(struct drive *drive, struct error *err) {
    struct drive_identity identity;
    if (drive->is_built_in)
        return true;
    if (!drive_identity_read(drive->path, &identity, err))
        return false;
    if (identity.id == drive->id)
        return true;
    const char *cause = identity.id ? "another drive is in its place" : DRIVE_IS_EMPTY;
    drive_report(drive, HEALTH_MISSING, cause);
    return error_set(err, ERR_UNAVAILABLE, "drive %s: %s", drive->path, cause);
}

static void set_full(struct drive *drive, bool is_full) {
    if (atomic_exchange(&drive->is_full, is_full) == is_full)
        return;
    drive->changes++;
    if (is_full)
        log_warning("drive %s is full, and takes no new data", drive->path);
}

/* A full drive needs an eighth more than its reserve to take data again, or every small delete
 * would make the store place its shards anew. */
void drive_measure(struct drive *drive) {
    struct disk_space space;
    struct error ignored;
    if (drive->is_built_in || !disk_measure(drive->packs, &space, &ignored))
        return;
    drive->total_bytes = space.total_bytes;
    drive->free_bytes = space.free_bytes;
    uint64_t reserve_bytes = drive_reserve_bytes(drive);
    reserve_bytes += drive->is_full ? reserve_bytes / 8 : 0;
    set_full(drive,
             space.free_bytes <= reserve_bytes || clock_monotonic_ms() < drive->full_until_ms);
}

static void note_refusal(struct drive *drive) {
    uint64_t now_ms = clock_monotonic_ms();
    if (!drive->is_full) {
        bool is_relapse = drive->full_until_ms && now_ms - drive->full_until_ms < RELAPSE_MS;
        drive->refusals = is_relapse ? MIN(drive->refusals + 1, RELAPSES_MAX) : 0;
        drive->full_until_ms = now_ms + ((uint64_t)REFUSAL_MS << drive->refusals);
    }
    set_full(drive, true);
}

static bool is_fault_of_drive(const struct error *err) {
    return err->system_code && err->code != ERR_DISK_FULL && !error_is_lack_of_resources(err);
}

static bool run_job(struct drive_call *call, struct error *err) {
    struct drive *drive = call->drive;
    enum drive_access access = call->job.access;
    bool writes = access == DRIVE_WRITES || access == DRIVE_CHANGES;
    bool succeeded = (access != DRIVE_CHANGES || drive_require_identity(drive, err)) &&
                     call->job.run(drive, call->data, err);
    if (writes)
        drive_measure(drive);
    if (succeeded || access == DRIVE_PROBES || drive->is_built_in)
        return succeeded;
    if (err->code == ERR_DISK_FULL)
        note_refusal(drive);
    if (!is_fault_of_drive(err))
        return false;
    drive->errors++;
    drive->needs_test = true;
    if (writes)
        drive_report(drive, HEALTH_FAILED, err->cause);
    return false;
}

static void clear_call(void *data) {
    struct drive_call *call = data;
    if (call->data)
        g_atomic_rc_box_release_full(call->data, call->job.clear);
    drive_unref(call->drive);
}

static void run_call(void *data) {
    struct drive_call *call = data;
    struct drive *drive = call->drive;
    file_set_disk_expendable(!drive->is_built_in);
    file_watch_progress(&call->last_step_us);
    bool succeeded = run_job(call, &call->err);
    file_watch_progress(NULL);
    file_set_disk_expendable(false);
    g_mutex_lock(&drive->lock);
    call->succeeded = succeeded;
    call->has_ended = true;
    drive->abandoned_calls -= call->is_abandoned;
    g_mutex_unlock(&drive->lock);
    g_cond_signal(&call->ended);
    g_atomic_rc_box_release_full(call, clear_call);
}

static bool admit(struct drive *drive, enum drive_access access, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->lock);
    bool is_admitted = access == DRIVE_PROBES  ? drive->abandoned_calls == 0
                       : access == DRIVE_READS ? drive_is_readable(drive)
                                               : drive_is_sound(drive);
    const char *state = drive->health ? drive_health_names[drive->health] : "removed";
    return is_admitted ||
           error_set(err, ERR_UNAVAILABLE, "drive %s is out of service (%s)", drive->path, state);
}

struct drive_call *drive_call_begin(struct drive *drive, const struct drive_job *job, void *data) {
    struct drive_call *call = g_atomic_rc_box_new0(struct drive_call);
    call->drive = g_atomic_rc_box_acquire(drive);
    call->job = *job;
    call->data = data ? g_atomic_rc_box_acquire(data) : NULL;
    call->last_step_us = g_get_monotonic_time();
    call->has_ended = !admit(drive, job->access, &call->err);
    if (call->has_ended)
        return call;
    g_atomic_rc_box_acquire(call);
    if (drive->is_built_in || !thread_pool_run(run_call, call))
        run_call(call);
    return call;
}

static gint64 deadline_of(const struct drive_call *call) {
    return call->last_step_us + (gint64)DRIVE_HANG_MS * 1000;
}

static bool is_stalled(const struct drive_call *call) {
    return g_get_monotonic_time() - call->last_step_us > (gint64)STALL_MS * 1000;
}

/* A request may meet several drives that hang, one after the other. They are all found at about the
 * same time, so it must not wait for each in full. */
static void wait_locked(struct drive_call *call) {
    struct drive *drive = call->drive;
    while (!call->has_ended && g_get_monotonic_time() < deadline_of(call)) {
        if (is_stalled(call) && drive->abandoned_calls)
            return;
        if (is_stalled(call) && call->job.access != DRIVE_PROBES)
            drive->has_stalled = true;
        g_cond_wait_until(&call->ended, &drive->lock,
                          MIN(deadline_of(call), clock_deadline_us(WATCH_MS)));
    }
}

static bool await_call(struct drive_call *call, struct error *err) {
    struct drive *drive = call->drive;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->lock);
    wait_locked(call);
    /* If the whole process was stopped, the job has had no time to run either. */
    if (!call->has_ended && g_get_monotonic_time() - deadline_of(call) > G_USEC_PER_SEC)
        g_cond_wait_until(&call->ended, &drive->lock, clock_deadline_us(SECOND_MS));
    if (call->has_ended && !call->succeeded)
        *err = call->err;
    if (call->has_ended)
        return call->succeeded;
    call->is_abandoned = true;
    drive->abandoned_calls++;
    drive->errors++;
    report_locked(drive, HEALTH_HUNG, "it has not answered for 8 s");
    return error_set(err, ERR_UNAVAILABLE, "drive %s hangs", drive->path);
}

bool drive_call_end(struct drive_call *call, struct error *err) {
    bool succeeded = await_call(call, err);
    g_atomic_rc_box_release_full(call, clear_call);
    return succeeded;
}

bool drive_run(struct drive *drive, const struct drive_job *job, void *data, struct error *err) {
    return drive_call_end(drive_call_begin(drive, job, data), err);
}
