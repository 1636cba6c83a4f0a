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
    GMutex *turn; /* NULL at the first try. */
    bool trusts_state;
};

/* Those who lost a race for one row try again in turn. All at once, one would win each round, and
 * the others would fill the log with their failures. */
static GMutex turns[256];

/* Leaves each task a transaction that writes, or an empty one. Returns how many are empty. */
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

/* A write's checks catch an old snapshot. An answer without a commit has none, so it stands only
 * if the snapshot was current. That of a later round is, since it follows this call's own commit.
 */
static void decide_round(struct cluster *cluster, decide_fn *decide, struct round *round) {
    uint64_t seen_index = cluster_progress(cluster).index;
    if (decide_all(cluster, decide, round) == 0 || round->turn || round->trusts_state)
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
            round->turn = &turns[round->outcomes[i].conflict % G_N_ELEMENTS(turns)];
        }
    }
    round->count = kept;
}

static void run_rounds(struct cluster *cluster, decide_fn *decide, struct task *tasks, size_t count,
                       bool trusts_state) {
    AUTO_ARENA arena = {0};
    struct round round = {
        .trusts_state = trusts_state,
        .count = count,
        .tasks = arena_new(&arena, struct task *, count),
        .txns = arena_new(&arena, struct txn, count),
        .outcomes = arena_new(&arena, struct outcome, count),
    };
    for (size_t i = 0; i < count; i++)
        round.tasks[i] = &tasks[i];
    uint64_t deadline_ms = clock_monotonic_ms() + RERUN_PATIENCE_MS;
    while (round.count) {
        g_autoptr(GMutexLocker) locker = round.turn ? g_mutex_locker_new(round.turn) : NULL;
        /* The tasks keep the error of their last try. */
        if (round.turn && clock_monotonic_ms() >= deadline_ms)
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

static bool run_one(struct cluster *cluster, decide_fn *decide, void *context, bool trusts_state,
                    struct error *err) {
    struct task task = {.context = context};
    run_rounds(cluster, decide, &task, 1, trusts_state);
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
