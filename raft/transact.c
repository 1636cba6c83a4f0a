#include "raft/transact.h"

#include "src/base/clock.h"

enum {
    RERUN_PATIENCE_MS = 20 * SECOND_MS,
    ROUND_TASKS = 128, /* Bounds the transactions that one caller holds in memory. */
};

/* The tasks whose transactions go to the log together. */
struct round {
    size_t count;
    struct task **tasks;
    struct txn *txns;
    struct outcome *outcomes;
    GMutex *retry_lock; /* NULL at the first try. */
    bool allows_stale;
};

/* Callers whose check failed on the same row retry one at a time, under the lock that the key
 * hashes to. If all retried at once, one would win each round and the rest would fill the log with
 * failed transactions. */
static GMutex retry_locks[256];

/* Runs the handler for each task, which leaves it either a transaction that writes or an empty one.
 * Returns how many are empty. */
static size_t decide_all(struct cluster *cluster, decide_fn *decide, struct round *round) {
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    size_t reads = 0;
    for (size_t i = 0; i < round->count; i++) {
        struct task *task = round->tasks[i];
        struct txn *txn = &round->txns[i];
        AUTO_ARENA arena = {0};
        txn_release(txn);
        task->succeeded =
            decide(&(struct decision){snapshot, &arena, txn}, task->context, &task->err);
        if (!task->succeeded || !txn->writes) {
            txn_release(txn);
            reads++;
        }
    }
    return reads;
}

static void fail_all(struct round *round, const struct error *err) {
    for (size_t i = 0; i < round->count; i++) {
        txn_release(&round->txns[i]);
        round->tasks[i]->succeeded = false;
        round->tasks[i]->err = *err;
    }
}

/* A write's checks catch a stale snapshot. A decision that commits nothing is never checked, so it
 * is valid only if the snapshot was current. The snapshot of a retry is current, since it follows
 * this call's own failed commit. */
static void decide_round(struct cluster *cluster, decide_fn *decide, struct round *round) {
    uint64_t seen_index = cluster_progress(cluster).index;
    if (decide_all(cluster, decide, round) == 0 || round->retry_lock || round->allows_stale)
        return;
    uint64_t read_index;
    struct error err;
    if (!cluster_catch_up(cluster, &read_index, &err))
        fail_all(round, &err);
    else if (read_index > seen_index)
        decide_all(cluster, decide, round);
}

static void keep_writers(struct round *round) {
    size_t kept = 0;
    for (size_t i = 0; i < round->count; i++) {
        struct txn txn = round->txns[i];
        round->txns[i] = (struct txn){0};
        if (txn.writes) {
            round->tasks[kept] = round->tasks[i];
            round->txns[kept] = txn;
            kept++;
        }
    }
    round->count = kept;
}

/* Leaves in the round only the tasks that must be decided again. */
static void commit_round(struct cluster *cluster, struct round *round) {
    struct error err;
    bool known = cluster_commit(cluster, round->txns, round->count, round->outcomes, &err);
    size_t kept = 0;
    for (size_t i = 0; i < round->count; i++) {
        struct task *task = round->tasks[i];
        txn_release(&round->txns[i]);
        task->succeeded = known && outcome_require(&round->outcomes[i], &task->err);
        task->versionstamp = round->outcomes[i].versionstamp;
        if (!known) {
            task->err = err;
        } else if (round->outcomes[i].verdict == TXN_CHECK_FAILED) {
            round->tasks[kept++] = task;
            round->retry_lock =
                &retry_locks[round->outcomes[i].conflict % G_N_ELEMENTS(retry_locks)];
        }
    }
    round->count = kept;
}

static void run_rounds(struct cluster *cluster, decide_fn *decide, struct task *tasks, size_t count,
                       bool allows_stale) {
    AUTO_ARENA arena = {0};
    struct round round = {
        .allows_stale = allows_stale,
        .count = count,
        .tasks = arena_new(&arena, struct task *, count),
        .txns = arena_new(&arena, struct txn, count),
        .outcomes = arena_new(&arena, struct outcome, count),
    };
    for (size_t i = 0; i < count; i++)
        round.tasks[i] = &tasks[i];
    uint64_t deadline_ms = clock_monotonic_ms() + RERUN_PATIENCE_MS;
    while (round.count) {
        g_autoptr(GMutexLocker) locker =
            round.retry_lock ? g_mutex_locker_new(round.retry_lock) : NULL;
        /* The tasks keep the error of their last try. */
        if (round.retry_lock && clock_monotonic_ms() >= deadline_ms)
            return;
        decide_round(cluster, decide, &round);
        keep_writers(&round);
        if (round.count)
            commit_round(cluster, &round);
    }
}

void cluster_transact_each(struct cluster *cluster, decide_fn *decide, struct task *tasks,
                           size_t count) {
    for (size_t first = 0; first < count; first += ROUND_TASKS)
        run_rounds(cluster, decide, tasks + first, MIN(count - first, ROUND_TASKS), false);
}

static bool run_one(struct cluster *cluster, decide_fn *decide, void *context, bool allows_stale,
                    struct error *err) {
    struct task task = {.context = context};
    run_rounds(cluster, decide, &task, 1, allows_stale);
    if (!task.succeeded)
        *err = task.err;
    return task.succeeded;
}

bool cluster_transact(struct cluster *cluster, decide_fn *decide, void *context,
                      struct error *err) {
    return run_one(cluster, decide, context, false, err);
}

bool cluster_transact_as_is(struct cluster *cluster, decide_fn *decide, void *context,
                            struct error *err) {
    return run_one(cluster, decide, context, true, err);
}

bool decision_read(struct decision *decision, struct slice key, struct row *out,
                   struct error *err) {
    if (!row_get(decision->snapshot, key, decision->arena, out, err))
        return false;
    txn_check(decision->txn, key, out->versionstamp);
    return true;
}
