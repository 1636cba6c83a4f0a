#include "raft/cluster.h"

#include <inttypes.h>

#include "raft/consensus.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    COMMIT_PATIENCE_MS = 20 * SECOND_MS,
    WRITE_BUFFER_BYTES = 16 * MIB,
    CACHE_BYTES = 16 * MIB,
};

struct cluster {
    uint64_t node_id;
    struct store *store;
    struct proposals *proposals;
    struct applier *applier;
    struct consensus *consensus;
};

/* A scan stops only at a live key, so without one after each family it would step over all the
 * deleted rows of the next. */
static void add_sentinels(struct txn *txn) {
    AUTO_ARENA arena = {0};
    for (enum family family = 0; family < FAMILIES; family++)
        txn_set(txn, key_prefix_end(&arena, family_prefix(family)), EMPTY_VALUE);
}

static bool start(struct cluster *cluster, const struct cluster_settings *settings,
                  struct error *err) {
    g_autofree char *meta_folder = g_build_filename(settings->folder, "meta", NULL);
    struct store_settings store = {settings->create, WRITE_BUFFER_BYTES, CACHE_BYTES};
    struct progress progress;
    if (!store_open(meta_folder, store, &cluster->store, err) ||
        !progress_read(store_latest(cluster->store), &progress, err))
        return false;
    cluster->applier = applier_start(cluster->store, progress, cluster->proposals);
    if (settings->read_only && progress.index < settings->witnessed_index)
        log_error(
            "the metadata lacks at least its last %" PRIu64
            " log entries: newer objects are missing, and deleted or overwritten ones are back",
            settings->witnessed_index - progress.index);
    if (settings->read_only)
        return true;

    g_autofree char *log_folder = g_build_filename(settings->folder, "raft", NULL);
    struct consensus_settings consensus = {
        .folder = log_folder,
        .node_id = settings->node_id,
        .create = settings->create,
        .wall_ms = settings->wall_ms,
        .witnessed_index = settings->witnessed_index,
        .proposals = cluster->proposals,
        .applier = cluster->applier,
    };
    if (!consensus_start(&consensus, &cluster->consensus, err))
        return false;

    AUTO_TXN first = {0};
    struct outcome outcome;
    add_sentinels(&first);
    return cluster_commit(cluster, &first, 1, &outcome, err) && outcome_require(&outcome, err);
}

bool cluster_open(const struct cluster_settings *settings, struct cluster **out,
                  struct error *err) {
    struct cluster *cluster = g_new0(struct cluster, 1);
    cluster->node_id = settings->node_id;
    cluster->proposals = proposals_new();
    if (!start(cluster, settings, err)) {
        cluster_close(cluster);
        return false;
    }
    *out = cluster;
    return true;
}

void cluster_close(struct cluster *cluster) {
    if (!cluster)
        return;
    consensus_stop(cluster->consensus);
    applier_stop(cluster->applier);
    proposals_free(cluster->proposals);
    store_close(cluster->store);
    g_free(cluster);
}

struct snapshot *cluster_read(struct cluster *cluster) {
    /* A sole voter applies a write before it acknowledges it, so its own state is current. */
    return store_snapshot(cluster->store);
}

bool cluster_commit(struct cluster *cluster, const struct txn *txns, size_t count,
                    struct outcome *outcomes, struct error *err) {
    if (!cluster->consensus)
        return error_code(err, ERR_READ_ONLY);
    g_autofree struct proposal *list = g_new0(struct proposal, count);
    for (size_t i = 0; i < count; i++)
        list[i].txn = txn_bytes(&txns[i]);
    proposals_submit(cluster->proposals, list, count);
    consensus_wake(cluster->consensus);

    gint64 deadline_us = clock_deadline_us(COMMIT_PATIENCE_MS);
    bool known = true;
    for (size_t i = 0; i < count; i++) {
        known &= proposals_wait(cluster->proposals, &list[i], deadline_us);
        outcomes[i] = list[i].outcome;
    }
    if (!known)
        return error_set(err, ERR_UNAVAILABLE, "a commit's outcome is unknown at its deadline");
    return true;
}

bool outcome_require(const struct outcome *outcome, struct error *err) {
    switch (outcome->verdict) {
    case TXN_COMMITTED:
        return true;
    case TXN_CHECK_FAILED:
        return error_set(err, ERR_SLOW_DOWN, "other writes kept changing the same rows");
    case TXN_STALE_ANCHOR:
        return error_set(err, ERR_STALE_ANCHOR, "an anchor is below the fence");
    case TXN_CHUNK_GONE:
        return error_set(err, ERR_CHUNK_GONE, "a copied chunk has no count record");
    case TXN_UNDERFLOW:
        return error_set(err, ERR_CORRUPT, "a reference count would fall below zero");
    default:
        return error_set(err, ERR_CORRUPT, "a transaction met an unreadable record");
    }
}

uint64_t cluster_now(struct cluster *cluster) {
    return applier_now(cluster->applier);
}

uint64_t cluster_node_id(const struct cluster *cluster) {
    return cluster->node_id;
}

struct progress cluster_progress(struct cluster *cluster) {
    return applier_progress(cluster->applier);
}

void cluster_watch(struct cluster *cluster, struct row_watcher watcher) {
    applier_watch(cluster->applier, watcher);
}

struct store *cluster_store(struct cluster *cluster) {
    return cluster->store;
}
