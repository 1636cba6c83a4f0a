#include "raft/cluster.h"

#include "raft/state/offline_replay.h"
#include "raft/state/state_transfer.h"
#include "src/base/clock.h"
#include "src/base/log.h"

enum {
    READ_PATIENCE_MS = 5 * SECOND_MS,
    COMMIT_PATIENCE_MS = 8 * SECOND_MS,
    /* On a single node only a slow disk can delay a commit, and no other node could do better, so
     * the wait is longer. */
    LONE_PATIENCE_MS = 20 * SECOND_MS,
    WRITE_BUFFER_BYTES = 16 * MIB,
};

struct cluster {
    struct peers *peers;
    struct store *store;
    struct proposals *proposals;
    struct applier *applier;
    struct waiters *waiters;
    struct consensus *consensus;
    bool is_unlogged;
    GMutex roster_lock;
    const struct roster *roster;
    struct format_state format;
    struct error damage; /* Why a read-only node could not read some rows at its start. */
};

void roster_unref(const struct roster *roster) {
    if (roster)
        g_atomic_rc_box_release((void *)roster);
}

const struct roster *cluster_roster(struct cluster *cluster) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cluster->roster_lock);
    return g_atomic_rc_box_acquire((void *)cluster->roster);
}

static bool load_roster(struct cluster *cluster, struct error *err) {
    AUTO_ARENA arena = {0};
    struct roster *loaded = g_atomic_rc_box_new0(struct roster);
    AUTO_ROSTER roster = loaded;
    struct row row;
    if (!row_get(store_latest(cluster->store), ROSTER_KEY, &arena, &row, err) ||
        !roster_decode(row, loaded, err))
        return false;
    if (cluster->is_unlogged) {
        loaded->copies = loaded->count = 1;
        loaded->members[0] = (struct member){cluster_node_id(cluster), MEMBER_ACTIVE, .weight = 1};
    }
    struct peer_name names[MEMBERS_MAX];
    for (size_t i = 0; i < roster->count; i++)
        names[i] = (struct peer_name){roster->members[i].id, roster->members[i].address};
    peers_set_members(cluster->peers, names, roster->count, roster->versionstamp);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cluster->roster_lock);
    roster_unref(cluster->roster);
    cluster->roster = g_steal_pointer(&roster);
    return true;
}

static bool load_cached_rows(struct cluster *cluster, struct error *err) {
    return format_state_load(&cluster->format, store_latest(cluster->store), err) &&
           load_roster(cluster, err);
}

static void reload_cached_rows(void *context) {
    struct error err;
    if (!load_cached_rows(context, &err))
        log_fatal("%s", err.cause);
}

static void row_changed(void *context, struct slice key, struct row row G_GNUC_UNUSED) {
    struct cluster *cluster = context;
    if (!slice_equal(key, ROSTER_KEY) && !slice_equal(key, FORMAT_KEY))
        return;
    /* Sync now. After a power cut the log names the voters, but only the stored roster has their
     * addresses. */
    store_sync(cluster->store);
    reload_cached_rows(cluster);
}

static bool open_state(struct cluster *cluster, const struct cluster_settings *settings,
                       struct error *err) {
    g_autofree char *folder = g_build_filename(settings->folder, "meta", NULL);
    bool is_new = settings->origin == ORIGIN_FOUND || settings->origin == ORIGIN_JOIN;
    struct store_settings store = {is_new, WRITE_BUFFER_BYTES};
    struct progress progress = {0};
    if (!store_open(folder, store, &cluster->store, err) ||
        !state_transfer_resume(cluster->store, err))
        return false;
    if (!load_cached_rows(cluster, err) ||
        !progress_read(store_latest(cluster->store), &progress, err)) {
        if (!settings->read_only || err->code == ERR_NEWER_FORMAT)
            return false;
        /* A read-only node can still rescue objects without these rows. */
        cluster->damage = *err;
        log_error("%s", err->cause);
    }
    cluster->applier = applier_new(cluster->store, cluster->proposals, progress);
    applier_watch(cluster->applier, WATCHER_ROSTER,
                  (struct row_watcher){row_changed, reload_cached_rows, cluster});
    applier_watch(cluster->applier, WATCHER_WAITERS, waiters_watcher(cluster->waiters));
    uint64_t applied_index = cluster_progress(cluster).index;
    if (settings->read_only && !cluster->damage.cause[0] &&
        applied_index < settings->watermark_index)
        log_error(
            "the metadata lacks at least its last %" PRIu64
            " log entries: newer objects are missing, and deleted or overwritten ones are back",
            settings->watermark_index - applied_index);
    return true;
}

static bool open_log(struct cluster *cluster, const struct cluster_settings *settings,
                     struct error *err) {
    struct consensus_settings consensus = {
        .folder = settings->folder,
        .origin = settings->origin,
        .wall_ms = settings->wall_ms,
        .watermark_index = settings->watermark_index,
        .retention_bytes = settings->retention_bytes,
        .store = cluster->store,
        .peers = cluster->peers,
        .proposals = cluster->proposals,
        .applier = cluster->applier,
    };
    return consensus_open(&consensus, &cluster->consensus, err);
}

bool cluster_open(const struct cluster_settings *settings, struct cluster **out,
                  struct error *err) {
    struct cluster *cluster = g_new0(struct cluster, 1);
    cluster->peers = settings->peers;
    cluster->is_unlogged = settings->is_unlogged;
    cluster->format.settings = settings->format;
    cluster->format.peers = settings->peers;
    cluster->format.level = FORMAT_OLDEST;
    cluster->proposals = proposals_new();
    cluster->roster = g_atomic_rc_box_new0(struct roster);
    cluster->waiters = waiters_new();
    if (!open_state(cluster, settings, err) ||
        (!settings->read_only && !settings->is_unlogged && !open_log(cluster, settings, err))) {
        cluster_close(cluster);
        return false;
    }
    *out = cluster;
    return true;
}

void cluster_start(struct cluster *cluster) {
    if (cluster->consensus)
        consensus_start(cluster->consensus);
}

bool cluster_replay_offline(struct cluster *cluster, const char *folder, uint64_t watermark_index,
                            struct error *err) {
    g_assert(!cluster->consensus);
    *err = cluster->damage;
    return !cluster->damage.cause[0] && offline_replay_run(folder, cluster_node_id(cluster),
                                                           watermark_index, cluster->applier, err);
}

void cluster_close(struct cluster *cluster) {
    if (!cluster)
        return;
    consensus_close(cluster->consensus);
    applier_free(cluster->applier);
    waiters_free(cluster->waiters);
    proposals_free(cluster->proposals);
    store_close(cluster->store);
    roster_unref(cluster->roster);
    g_free(cluster);
}

bool cluster_catch_up(struct cluster *cluster, uint64_t *index, struct error *err) {
    *index = 0;
    if (!cluster->consensus)
        return true;
    gint64 deadline_us = clock_deadline_us(READ_PATIENCE_MS);
    if (!consensus_read_index(cluster->consensus, deadline_us, index, err))
        return false;
    return applier_wait(cluster->applier, *index, deadline_us) ||
           error_set(err, ERR_NO_QUORUM, "this node has not caught up with entry %" PRIu64, *index);
}

bool cluster_read(struct cluster *cluster, struct snapshot **out, struct error *err) {
    uint64_t index;
    if (!cluster_catch_up(cluster, &index, err))
        return false;
    *out = cluster_peek(cluster);
    return true;
}

struct snapshot *cluster_peek(struct cluster *cluster) {
    return store_snapshot(cluster->store);
}

bool cluster_commit(struct cluster *cluster, const struct txn *txns, size_t count,
                    struct outcome *outcomes, struct error *err) {
    if (cluster->is_unlogged) {
        for (size_t i = 0; i < count; i++)
            outcomes[i] = applier_apply_unlogged(cluster->applier, txn_bytes(&txns[i]));
        return true;
    }
    if (!cluster->consensus)
        return error_code(err, ERR_READ_ONLY);
    g_autofree struct proposal *list = g_new0(struct proposal, count);
    for (size_t i = 0; i < count; i++)
        list[i].txn = txn_bytes(&txns[i]);
    proposals_submit(cluster->proposals, list, count);
    consensus_propose(cluster->consensus);

    bool is_alone = consensus_is_alone(cluster->consensus);
    gint64 deadline_us = clock_deadline_us(is_alone ? LONE_PATIENCE_MS : COMMIT_PATIENCE_MS);
    bool known = true;
    for (size_t i = 0; i < count; i++) {
        known &= proposals_wait(cluster->proposals, &list[i], deadline_us);
        outcomes[i] = list[i].outcome;
    }
    return known || error_set(err, ERR_UNAVAILABLE, "no majority confirmed a commit in time");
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

enum format_level cluster_format(const struct cluster *cluster) {
    return cluster->format.level;
}

struct format_state *cluster_format_state(struct cluster *cluster) {
    return &cluster->format;
}

uint64_t cluster_now(struct cluster *cluster) {
    return applier_now(cluster->applier);
}

uint64_t cluster_node_id(const struct cluster *cluster) {
    return peers_own_hello(cluster->peers)->node_id;
}

struct progress cluster_progress(struct cluster *cluster) {
    return applier_progress(cluster->applier);
}

void cluster_read_status(struct cluster *cluster, struct consensus_status *out) {
    *out = (struct consensus_status){.role = ROLE_STANDBY};
    if (cluster->consensus)
        consensus_read_status(cluster->consensus, out);
}

bool cluster_is_leader(struct cluster *cluster) {
    struct consensus_status status;
    cluster_read_status(cluster, &status);
    return status.role == ROLE_LEADER;
}

void cluster_watch(struct cluster *cluster, struct row_watcher watcher) {
    applier_watch(cluster->applier, WATCHER_COLLECTOR, watcher);
}

struct waiters *cluster_waiters(const struct cluster *cluster) {
    return cluster->waiters;
}

struct peers *cluster_peers(const struct cluster *cluster) {
    return cluster->peers;
}

bool cluster_is_read_only(const struct cluster *cluster) {
    return !cluster->consensus && !cluster->is_unlogged;
}

struct consensus *cluster_consensus(const struct cluster *cluster) {
    return cluster->consensus;
}

struct store *cluster_store(struct cluster *cluster) {
    return cluster->store;
}
