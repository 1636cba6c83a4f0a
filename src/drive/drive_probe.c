#include "src/drive/drive_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/io/uncached.h"
#include "src/base/random.h"
#include "src/base/thread/worker.h"

enum {
    TEST_INTERVAL_MS = MINUTE_MS
};

struct probe {
    bool may_write;
    bool is_test_due;
    int lock_fd;
    struct drive_identity found;
    enum drive_health health; /* If the probe fails. */
};

static void clear_probe(void *probe) {
    file_close_at(&((struct probe *)probe)->lock_fd);
}

/* A disk that is too full for the test is in order. */
static bool test_writing(const struct drive *drive, struct error *err) {
    g_autofree char *path = g_build_filename(drive->path, "probe", NULL);
    AUTO_ARENA arena = {0};
    uint64_t number = random_id();
    struct slice written = slice_at(&number, sizeof number);
    struct slice read;
    if (!file_overwrite(path, written, err))
        return err->code == ERR_DISK_FULL;
    return uncached_load(path, &arena, &read, err) &&
           (slice_starts_with(read, written) ||
            error_set(err, ERR_CORRUPT, "the disk does not return what was just written"));
}

static bool check_place(struct drive *drive, struct probe *probe, struct error *err) {
    if (!drive_identity_read(drive->path, &probe->found, err))
        return false;
    if (probe->found.id != drive->id)
        return error_set(err, ERR_UNAVAILABLE, "%s",
                         probe->found.id ? "another drive is in its place" : DRIVE_IS_EMPTY);
    struct stat status;
    if (stat(drive->packs, &status) != 0)
        return error_errno(err, "measure %s", drive->packs);
    drive->device = status.st_dev;
    drive_measure(drive);
    if (probe->lock_fd >= 0 || folder_lock(drive->path, LOCK_EX, &probe->lock_fd, err))
        return true;
    file_close_at(&probe->lock_fd);
    return false;
}

static bool run_probe(struct drive *drive, void *data, struct error *err) {
    struct probe *probe = data;
    probe->health = HEALTH_MISSING;
    if (!check_place(drive, probe, err)) {
        /* It is still the drive, and its other files may be readable. */
        if (err->system_code == EIO && drive->device && drive->health != HEALTH_MISSING)
            probe->health = HEALTH_FAILED;
        return false;
    }
    probe->health = HEALTH_FAILED;
    struct statvfs status;
    if (probe->may_write && statvfs(drive->packs, &status) == 0 && status.f_flag & ST_RDONLY)
        return error_set(err, ERR_INTERNAL, "its file system is read-only");
    return !probe->may_write || !probe->is_test_due || test_writing(drive, err);
}

static struct probe *prepare(const struct drive_set *set, struct drive *drive) {
    struct probe *probe = g_atomic_rc_box_new0(struct probe);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&drive->lock);
    probe->may_write = !set->is_read_only;
    probe->is_test_due = clock_monotonic_ms() >= drive->test_due_ms ||
                         (drive->health == HEALTH_OK && atomic_exchange(&drive->needs_test, false));
    probe->lock_fd = drive->lock_fd;
    drive->lock_fd = -1;
    return probe;
}

/* Returns the id of another drive that lies at this one's path, or 0. */
static uint64_t conclude(struct drive *drive, struct probe *probe, struct drive_call *call) {
    struct error err;
    bool succeeded = drive_call_end(call, &err);
    g_mutex_lock(&drive->lock);
    bool has_hung = !succeeded && drive->health == HEALTH_HUNG && drive->abandoned_calls;
    if (succeeded && probe->is_test_due)
        drive->test_due_ms = clock_monotonic_ms() + TEST_INTERVAL_MS;
    if (!has_hung && (succeeded ? probe->is_test_due || drive->health == HEALTH_OK
                                : error_is_lack_of_resources(&err))) {
        drive->lock_fd = probe->lock_fd;
        probe->lock_fd = -1;
    }
    g_mutex_unlock(&drive->lock);
    if (succeeded && probe->is_test_due)
        drive_report_return(drive);
    if (succeeded || has_hung || error_is_lack_of_resources(&err))
        return 0;
    drive_report(drive, probe->health, err.cause);
    return probe->found.id == drive->id ? 0 : probe->found.id;
}

static void probe_all(struct drive_set *set, drive_mask drives, uint64_t strangers[DRIVE_SLOTS]) {
    static const struct drive_job job = {DRIVE_PROBES, run_probe, clear_probe};
    struct drive_call *calls[DRIVE_SLOTS] = {0};
    struct probe *probes[DRIVE_SLOTS];
    for (size_t slot = 1; slot < DRIVE_SLOTS; slot++) {
        if (!(drives >> slot & 1))
            continue;
        probes[slot] = prepare(set, set->slots[slot]);
        calls[slot] = drive_call_begin(set->slots[slot], &job, probes[slot]);
    }
    for (size_t slot = 1; slot < DRIVE_SLOTS; slot++) {
        if (!calls[slot])
            continue;
        strangers[slot] = conclude(set->slots[slot], probes[slot], calls[slot]);
        g_atomic_rc_box_release_full(probes[slot], clear_probe);
    }
}

void drive_probe_some(struct drive_set *set, drive_mask drives) {
    probe_all(set, drives, (uint64_t[DRIVE_SLOTS]){0});
}

static void unlock_removed(struct drive_set *set) {
    for (size_t slot = 1; slot < DRIVE_SLOTS; slot++) {
        struct drive *drive = set->slots[slot];
        if (drive && drive->role == DRIVE_REMOVED)
            file_close_at(&drive->lock_fd);
    }
}

/* Drives often hang together, as behind one controller. A test finds the others while the first is
 * still being waited for. */
static void spread_suspicion(const struct drive_set *set) {
    bool has_stalled = false;
    FOR_EACH_DRIVE(drive, set) {
        has_stalled |= atomic_exchange(&drive->has_stalled, false);
    }
    if (!has_stalled)
        return;
    FOR_EACH_DRIVE(drive, set) {
        drive->needs_test = true;
    }
}

static void run(void *context) {
    struct drive_set *set = context;
    uint64_t strangers[DRIVE_SLOTS] = {0};
    drive_mask drives = 0;
    /* The lock leaves out a new drive, which whoever adds it is still probing. */
    g_mutex_lock(&set->lock);
    FOR_EACH_DRIVE(drive, set) {
        drives |= DRIVE_BIT(drive);
    }
    g_mutex_unlock(&set->lock);
    spread_suspicion(set);
    probe_all(set, drives, strangers);
    for (size_t slot = 1; slot < DRIVE_SLOTS; slot++) {
        struct drive *moved = strangers[slot] ? drive_set_find(set, strangers[slot]) : NULL;
        if (!moved || moved->health != HEALTH_MISSING)
            continue;
        drive_set_swap_paths(set, set->slots[slot], moved);
        /* What was found at the other path is no longer at that drive's. */
        strangers[moved->slot] = 0;
    }
    unlock_removed(set);
    drive_set_spread_list(set);
}

void drive_probe_start(struct drive_set *set) {
    set->prober = worker_start("drives", SECOND_MS, run, set);
}
