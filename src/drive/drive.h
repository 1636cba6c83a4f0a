/* drive.h defines one of a node's drives, and runs the calls that touch it. A call runs on another
 * thread, so that its caller can leave it behind if the drive hangs. The data folder's own packs/
 * is the built-in drive: its calls run on the caller's thread, and a failed sync there ends the
 * process, as it does for the log.
 *
 * Invariants: A call hangs after DRIVE_HANG_MS without progress: see file_note_progress. On a drive
 * that is known to hang, a second is enough. A drive that has hung takes no call until every call
 * that was left behind has returned, so a late write never overtakes a newer one. A drive that is
 * missing takes no call.
 *
 * Threads: Any thread may call these functions. A drive lives as long as its set. */
#pragma once

#include <stdatomic.h>

#include "src/base/error.h"
#include "src/base/metrics.h"

#define DRIVE_ID_FORMAT "%016" PRIx64

enum {
    DRIVE_HANG_MS = 8000
};

/* What the operator wants of a drive. */
enum drive_role {
    DRIVE_WAITING, /* It takes nothing until the store is at format 2. */
    DRIVE_ACTIVE,
    DRIVE_DRAINING, /* It takes nothing new, and what it holds moves to other drives. */
    DRIVE_REMOVED,
    DRIVE_ROLES
};
extern const char *const drive_role_names[DRIVE_ROLES];

enum drive_health {
    HEALTH_OK,
    HEALTH_FAILED, /* A write has failed. It may still be read, but nothing relies on it. */
    HEALTH_HUNG,
    HEALTH_MISSING, /* Its folder lacks its identity file. */
    DRIVE_HEALTHS
};
extern const char *const drive_health_names[DRIVE_HEALTHS];

struct drive {
    uint64_t id;
    size_t slot; /* Its place in the set. No other drive gets it while the process runs. */
    uint64_t configured_reserve_bytes; /* Or RESERVE_AUTO. */
    /* Both are interned, so they stay valid when the drive turns up at another path. */
    const char *_Atomic path;
    const char *_Atomic packs; /* The folder of its packs and shards. */
    _Atomic enum drive_role role;
    _Atomic enum drive_health health;
    bool is_built_in;

    /* These three are not kept for the built-in drive, whose room disk_reserve.h decides. */
    atomic_bool is_full;
    counter_t total_bytes;
    counter_t free_bytes;
    _Atomic uint64_t device; /* Of its file system, or 0 if that is not known. */
    counter_t errors;
    counter_t changes; /* Rises with every change of its role, its health or is_full. */
    counter_t returns; /* Rises whenever it is in order again, and may have other files. */

    /* src/extent/extent_store.h keeps these here, since its jobs may outlast it. A shard's stamp is
     * raised, and judged for an unlink, only under the lock. */
    GMutex shards_lock;
    counter_t shard_files;
    counter_t shard_bytes;

    /* Only src/drive/ uses the rest. */
    atomic_bool reads_from_cache; /* Its file system can refuse a read that would wait. */
    atomic_bool needs_test;
    atomic_bool has_stalled; /* A call has waited so long that the drive may hang. */
    /* A write may find no room that the file system still shows, as under a quota. The drive then
     * counts as full for a time, which doubles if it happens again. */
    atomic_uint refusals;
    counter_t full_until_ms;
    GMutex lock; /* Guards all below, and changes of `health`. */
    char trouble[sizeof((struct error){0}.cause)];
    uint64_t trouble_since_ms;
    uint64_t returned_ms;
    unsigned relapses;
    int lock_fd;
    size_t abandoned_calls;
    uint64_t test_due_ms;
};

#define RESERVE_AUTO UINT64_MAX
/* Returns the free space to keep on a disk of this size if no option sets it. */
uint64_t drive_automatic_reserve(uint64_t total_bytes);
uint64_t drive_reserve_bytes(const struct drive *drive);

struct drive *drive_new(uint64_t id, size_t slot, const char *path);
/* The memory stays until the calls that were left behind have returned. */
void drive_unref(struct drive *drive);
void drive_set_path(struct drive *drive, const char *path);
void drive_set_role(struct drive *drive, enum drive_role role);

/* What it holds counts as a copy. */
bool drive_is_sound(const struct drive *drive);
/* A read is worth trying. */
bool drive_is_readable(const struct drive *drive);
/* It is sound and active. drive_takes_data also needs it to have room. */
bool drive_is_in_service(const struct drive *drive);
bool drive_takes_data(const struct drive *drive);

/* Takes the drive out of service, until a test finds it in order. Does nothing to the built-in
 * drive. */
void drive_report(struct drive *drive, enum drive_health health, const char *cause);
void drive_report_return(struct drive *drive);

struct drive_trouble {
    uint64_t duration_ms; /* 0 while it is in order. Relapses soon after a return add up. */
    char cause[sizeof((struct error){0}.cause)];
};
struct drive_trouble drive_trouble(struct drive *drive);

enum drive_access {
    DRIVE_READS,
    /* It writes through a file that is open already. A failure takes the drive out of service,
     * unless it comes from a lack of space, memory or file descriptors, or has no system_code. */
    DRIVE_WRITES,
    /* As DRIVE_WRITES, but it goes by path, so the drive's identity is checked first. */
    DRIVE_CHANGES,
    DRIVE_PROBES, /* For src/drive/ alone: it runs on a missing drive too, and reports nothing. */
};

/* Runs with file_set_disk_expendable on, so it syncs by file_try_sync. It may outlast its caller,
 * so it uses only the drive and `data`. */
typedef bool drive_job_fn(struct drive *drive, void *data, struct error *err);

struct drive_job {
    enum drive_access access;
    drive_job_fn *run;
    /* `data` is from g_atomic_rc_box_new, and the call takes a reference of its own. Whoever drops
     * the last reference calls this, which may be NULL. */
    GDestroyNotify clear;
};

/* To use several drives at once, begin all the calls and then end each. Every call must be ended.
 * `data` may be NULL. */
struct drive_call *drive_call_begin(struct drive *drive, const struct drive_job *job, void *data);
/* Fails with ERR_UNAVAILABLE if the drive is away or hangs. The job may then still be running, so
 * the caller must not look at what it writes to `data`. */
MUST_USE bool drive_call_end(struct drive_call *call, struct error *err);
MUST_USE bool drive_run(struct drive *drive, const struct drive_job *job, void *data,
                        struct error *err);

/* For a job: fails with ERR_UNAVAILABLE, and marks the drive missing, unless its folder has its
 * identity file. Only then does a file that is absent show anything. */
MUST_USE bool drive_require_identity(struct drive *drive, struct error *err);
/* For a job: updates the drive's free space. */
void drive_measure(struct drive *drive);
