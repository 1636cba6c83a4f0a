#include "gc/pins/hold.h"

#include "keys/schema/hlc.h"
#include "raft/transact.h"

enum {
    NO_HOLD = 0
};

struct change {
    struct cluster *cluster;
    uint64_t id;
    bool keeps;
};

static bool decide_change(struct decision *decision, void *context, struct error *err) {
    const struct change *change = context;
    uint64_t now_ts = cluster_now(change->cluster);
    struct row row;
    struct holds holds;
    struct progress progress;
    if (!decision_read(decision, HOLDS_KEY, &row, err) ||
        !holds_decode(row.value, now_ts, &holds, err) ||
        !progress_read(decision->snapshot, &progress, err))
        return false;
    /* Whatever is queued from now on has a later timestamp than this snapshot. */
    struct hold hold = {change->id, progress.commit_ts, now_ts + hlc_of_ms(HOLD_TERM_MS)};
    for (size_t i = 0; i < holds.count; i++) {
        if (holds.list[i].id != change->id)
            continue;
        hold.since_ts = holds.list[i].since_ts;
        holds.list[i] = holds.list[--holds.count];
    }
    if (change->keeps && holds.count == HOLDS_MAX)
        return error_explain(err, ERR_SLOW_DOWN, "%d backups are running already.", HOLDS_MAX);
    if (change->keeps)
        holds.list[holds.count++] = hold;
    if (holds.count)
        txn_set(decision->txn, HOLDS_KEY, holds_encode(decision->arena, &holds));
    else if (row.value.ptr)
        txn_delete(decision->txn, HOLDS_KEY);
    return true;
}

bool hold_keep(struct cluster *cluster, uint64_t id, struct error *err) {
    return cluster_transact(cluster, decide_change, &(struct change){cluster, id, true}, err);
}

bool hold_release(struct cluster *cluster, uint64_t id, struct error *err) {
    return cluster_transact(cluster, decide_change, &(struct change){cluster, id, false}, err);
}

bool hold_list(struct cluster *cluster, struct holds *out, struct error *err) {
    AUTO_ARENA arena = {0};
    g_autoptr(snapshot_t) snapshot = cluster_peek(cluster);
    struct row row;
    return row_get(snapshot, HOLDS_KEY, &arena, &row, err) &&
           holds_decode(row.value, cluster_now(cluster), out, err);
}

bool hold_limit_boundary(struct cluster *cluster, uint64_t *boundary_ts, struct error *err) {
    struct holds holds;
    if (!hold_list(cluster, &holds, err))
        return false;
    *boundary_ts = MIN(*boundary_ts, holds_boundary(&holds));
    return !holds.expired || hold_release(cluster, NO_HOLD, err);
}
