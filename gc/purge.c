#include "gc/purge.h"

#include "gc/client_load.h"
#include "keys/schema/value.h"
#include "src/base/clock.h"
#include "src/base/io/file.h"
#include "src/base/log.h"
#include "src/base/thread/pace.h"
#include "src/base/thread/worker.h"
#include "src/pack/verify.h"
#include "src/store/corruption.h"
#include "src/store/quarantine.h"

enum {
    /* This leaves three weeks of daily tries within the 30 days that a dead byte may stay. */
    INTERVAL_MS = 7 * DAY_MS,
    CHECK_INTERVAL_MS = HOUR_MS,
    /* A purge that takes longer than this stops resting for clients. */
    PACED_MS_MAX = 6 * HOUR_MS,
};

/* The fields of the file. */
enum {
    BEGAN_MS,
    CHECKS,
};

struct patience {
    uint64_t readers_ms; /* For snapshots that still see deleted rows. */
    uint64_t members_ms; /* For members that are up, and still need the log. */
};

static const struct patience of_caller = {5 * SECOND_MS, 3 * SECOND_MS};
/* Sweeps spare a download for a day too. */
static const struct patience of_worker = {DAY_MS, HOUR_MS};

struct purge {
    struct collector *collector;
    struct unindexed_records *unindexed_records;
    unsigned pace_percent;
    struct client_load client_load;
    char *history_path;
    struct worker *worker;
    uint64_t paced_from_ms; /* Only the worker's thread uses this. */

    GMutex run_lock;
    atomic_uint waiting_callers;
    /* The last ticket that was given, that a purge was tried for, and that one has served. */
    _Atomic uint64_t asked_ticket;
    uint64_t tried_ticket; /* Guarded by run_lock. */
    _Atomic uint64_t served_ticket;
    atomic_bool worker_must_stop; /* Only the holder of run_lock clears it. */
};

static struct store *index_of(const struct purge *purge) {
    return chunk_store_index_store(purge->collector->chunk_store);
}

static bool purge_packs(struct purge *purge, struct patience patience G_GNUC_UNUSED,
                        const atomic_bool *stop, struct error *err) {
    return unindexed_records_adopt(purge->unindexed_records, stop, err) &&
           chunk_store_purge(purge->collector->chunk_store, stop, err);
}

static bool purge_index(struct purge *purge, struct patience patience, const atomic_bool *stop,
                        struct error *err) {
    return store_expunge(index_of(purge), patience.readers_ms, stop, err) &&
           quarantine_require_none(store_path(index_of(purge)), err);
}

static bool purge_log(struct purge *purge, struct patience patience, const atomic_bool *stop,
                      struct error *err) {
    struct cluster *cluster = purge->collector->cluster;
    g_autofree char *data_folder = g_path_get_dirname(store_path(cluster_store(cluster)));
    g_autofree char *folder = g_build_filename(data_folder, store_kind_folders[STORE_LOG], NULL);
    return consensus_purge_log(cluster_consensus(cluster), patience.members_ms, stop, err) &&
           quarantine_require_none(folder, err);
}

static bool purge_metadata(struct purge *purge, struct patience patience, const atomic_bool *stop,
                           struct error *err) {
    struct store *store = cluster_store(purge->collector->cluster);
    return store_expunge(store, patience.readers_ms, stop, err) &&
           quarantine_require_none(store_path(store), err);
}

/* Purging the packs changes the index, and the log's last entries change the metadata. */
static const struct {
    const char *name;
    bool (*run)(struct purge *, struct patience, const atomic_bool *stop, struct error *err);
} steps[] = {
    {"packs", purge_packs},
    {"index", purge_index},
    {"log", purge_log},
    {"metadata", purge_metadata},
};

static bool load_history(const struct purge *purge, struct purge_history *out) {
    AUTO_ARENA arena = {0};
    struct slice content;
    struct counters counters;
    struct error ignored;
    if (!file_load(purge->history_path, &arena, &content, &ignored) ||
        !counters_decode(content, &counters, &ignored))
        return false;
    *out = (struct purge_history){counters.fields[BEGAN_MS], counters.fields[CHECKS]};
    return true;
}

static bool save_history(const struct purge *purge, struct purge_history history,
                         struct error *err) {
    AUTO_ARENA arena = {0};
    struct counters counters = {{[BEGAN_MS] = history.began_ms, [CHECKS] = history.checks}};
    return file_replace(purge->history_path, counters_encode(&arena, &counters), err);
}

static bool run_steps(struct purge *purge, struct patience patience, uint64_t now_ms,
                      const atomic_bool *stop, struct error *err) {
    if (!cluster_consensus(purge->collector->cluster))
        return error_code(err, ERR_READ_ONLY);
    uint64_t ticket = purge->asked_ticket;
    bool succeeded = true;
    for (size_t i = 0; i < G_N_ELEMENTS(steps) && !*stop; i++) {
        struct error failure;
        /* A step that a reader has only held back must not hide one that has failed. */
        if (steps[i].run(purge, patience, stop, &failure) ||
            (!succeeded && err->code != ERR_SLOW_DOWN))
            continue;
        *err = failure;
        succeeded = error_wrap(err, "purge the %s", steps[i].name);
    }
    if (*stop)
        return error_explain(err, ERR_UNAVAILABLE, "The node is shutting down.");
    if (succeeded)
        purge->served_ticket = ticket;
    return succeeded && save_history(purge, (struct purge_history){.began_ms = now_ms}, err);
}

static void interrupt_worker(struct purge *purge) {
    purge->waiting_callers++;
    purge->worker_must_stop = true;
}

bool purge_run(struct purge *purge, struct error *err) {
    interrupt_worker(purge);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&purge->run_lock);
    purge->waiting_callers--;
    return run_steps(purge, of_caller, clock_wall_ms(), &purge->collector->stopping, err);
}

uint64_t purge_ask(struct purge *purge) {
    uint64_t ticket = ++purge->asked_ticket;
    worker_wake(purge->worker);
    return ticket;
}

bool purge_has_served(const struct purge *purge, uint64_t ticket) {
    return purge->served_ticket >= ticket;
}

/* The checks count for a clock that stands still, or is set back at each start. */
bool purge_is_due(struct purge_history history, uint64_t now_ms) {
    return now_ms >= history.began_ms + INTERVAL_MS || now_ms + DAY_MS < history.began_ms ||
           history.checks >= INTERVAL_MS / CHECK_INTERVAL_MS;
}

bool purge_run_if_due(struct purge *purge, uint64_t now_ms, struct error *err) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&purge->run_lock);
    purge->worker_must_stop = false;
    if (purge->waiting_callers)
        return true;
    /* A new or upgraded store begins to count now, so that an upgrade makes no member copy the
     * state. If the file is there but cannot be read, the purge is due. */
    struct purge_history history = {.began_ms = now_ms};
    if (!load_history(purge, &history) && g_file_test(purge->history_path, G_FILE_TEST_EXISTS))
        history.began_ms = 0;
    history.checks++;
    uint64_t ticket = purge->asked_ticket;
    if (!purge_is_due(history, now_ms) && ticket <= MAX(purge->tried_ticket, purge->served_ticket))
        return save_history(purge, history, err);
    if (run_steps(purge, of_worker, now_ms, &purge->worker_must_stop, err) ||
        purge->worker_must_stop)
        return true;
    purge->tried_ticket = ticket;
    /* Each try drops the whole log and compacts both stores, so the next waits for a day. */
    struct purge_history retry = {now_ms - (INTERVAL_MS - DAY_MS),
                                  (INTERVAL_MS - DAY_MS) / CHECK_INTERVAL_MS};
    struct error ignored;
    if (!save_history(purge, retry, &ignored))
        log_warning("%s", ignored.cause);
    return false;
}

static bool must_yield(void *context) {
    struct purge *purge = context;
    return !purge->worker_must_stop && !chunk_store_wants_cleaning(purge->collector->chunk_store) &&
           clock_monotonic_ms() - purge->paced_from_ms < PACED_MS_MAX &&
           client_load_may_delay(&purge->client_load, purge->collector->cluster);
}

static void purge_job(void *context) {
    struct purge *purge = context;
    struct error err;
    purge->paced_from_ms = clock_monotonic_ms();
    pace_begin(purge->pace_percent, must_yield, purge);
    if (!purge_run_if_due(purge, clock_wall_ms(), &err))
        log_error("gc: %s", err.cause);
    pace_end();
}

struct purge *purge_new(struct collector *collector, struct unindexed_records *unindexed_records,
                        unsigned pace_percent) {
    struct purge *purge = g_new0(struct purge, 1);
    purge->collector = collector;
    purge->unindexed_records = unindexed_records;
    purge->pace_percent = pace_percent;
    purge->history_path = g_build_filename(store_path(index_of(purge)), "PURGED", NULL);
    return purge;
}

void purge_start(struct purge *purge) {
    purge->worker = worker_start("purge", CHECK_INTERVAL_MS, purge_job, purge);
}

void purge_free(struct purge *purge) {
    if (!purge)
        return;
    interrupt_worker(purge);
    worker_stop(purge->worker);
    g_free(purge->history_path);
    g_free(purge);
}
