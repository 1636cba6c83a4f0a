#include "raft/hot_key.h"

#include "raft/txn_chain.h"
#include "src/base/hash/crc.h"
#include "src/base/thread/group_commit.h"

enum {
    WRITERS_MAX = 128,
    CHAIN_BYTES_FULL = 256 * KIB,
    /* A chain may lose to another node's. After this many tries its writers go alone. */
    CHAIN_TRIES = 8,
    /* A commit that hangs must not add its timeout to those of the writers behind it. */
    PATIENCE_MS = 100,
};

struct writer {
    struct cluster *cluster;
    decide_fn *decide;
    void *context;
    struct error *err;
    bool has_joined;
    bool has_ended;
    bool succeeded;
};

static struct group_commit queues[4096];

static void end_joined(struct writer *const *writers, size_t count, const struct error *failure) {
    for (size_t i = 0; i < count; i++) {
        writers[i]->has_ended = writers[i]->has_joined;
        writers[i]->succeeded = !failure;
        if (failure && writers[i]->has_joined)
            *writers[i]->err = *failure;
    }
}

/* Returns whether a check has failed, so that another try may succeed. */
static bool try_chain(struct writer *const *writers, size_t count) {
    struct cluster *cluster = writers[0]->cluster;
    struct snapshot *snapshot = cluster_peek(cluster);
    AUTO(txn_chain_release) struct txn_chain chain;
    txn_chain_init(&chain, snapshot);
    for (size_t i = 0; i < count; i++)
        writers[i]->has_joined = writers[i]->cluster == cluster &&
                                 txn_bytes(&chain.txn).len < CHAIN_BYTES_FULL &&
                                 txn_chain_add(&chain, writers[i]->decide, writers[i]->context);
    snapshot_release(snapshot);
    if (!chain.txn.writes)
        return false;
    struct outcome outcome;
    struct error err;
    bool is_known = cluster_commit(cluster, &chain.txn, 1, &outcome, &err);
    if (!is_known || outcome.verdict == TXN_COMMITTED)
        end_joined(writers, count, is_known ? NULL : &err);
    return is_known && outcome.verdict == TXN_CHECK_FAILED;
}

static void run_alone(struct writer *writer) {
    writer->succeeded =
        cluster_transact(writer->cluster, writer->decide, writer->context, writer->err);
    writer->has_ended = true;
}

static void run_writers(void *unused G_GNUC_UNUSED, void *const *jobs, size_t count) {
    struct writer *const *writers = (struct writer *const *)jobs;
    if (count == 1) {
        run_alone(writers[0]);
        return;
    }
    for (int tries = 1; try_chain(writers, count) && tries < CHAIN_TRIES; tries++)
        continue;
}

bool hot_key_transact(struct cluster *cluster, struct slice key, decide_fn *decide, void *context,
                      struct error *err) {
    static const struct group_rules rules = {run_writers, 1, WRITERS_MAX, PATIENCE_MS};
    struct writer writer = {cluster, decide, context, .err = err};
    group_commit_run(&queues[crc_32c(0, key) % G_N_ELEMENTS(queues)], &rules, NULL, &writer, 1);
    if (!writer.has_ended)
        run_alone(&writer);
    return writer.succeeded;
}
