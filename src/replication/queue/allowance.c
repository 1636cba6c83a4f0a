#include "src/replication/queue/allowance.h"

#include "raft/state/rows.h"
#include "src/object/audited.h"
#include "src/remote/remote.h"
#include "src/remote/remote_use.h"

struct allowance_change {
    struct allowance allowance;
    bool is_allowed;
};

static bool decide_set(struct decision *decision, void *context, struct error *err) {
    const struct allowance_change *change = context;
    const struct allowance *allowance = &change->allowance;
    struct bucket bucket;
    struct remote remote;
    if (!remote_find(decision->snapshot, allowance->remote, decision->arena, &remote, err) ||
        !bucket_require(decision, allowance->bucket, 0, &bucket, err))
        return false;
    struct slice key =
        allowance_key(decision->arena, bucket.scope, remote.record.serial, allowance->destination);
    struct row row;
    if (!decision_read(decision, key, &row, err))
        return false;
    if (change->is_allowed)
        txn_set(decision->txn, key, EMPTY_VALUE);
    else
        txn_delete(decision->txn, key);
    /* A misspelt withdrawal must not look like a success. */
    return change->is_allowed || row.value.ptr ||
           error_explain(err, ERR_INVALID_ARGUMENT,
                         "The bucket has no such allowance. Rules that root has put need none.");
}

bool allowance_set(const struct objects *objects, struct allowance allowance, bool is_allowed,
                   struct error *err) {
    if (!bucket_name_is_valid(allowance.destination))
        return error_code(err, ERR_INVALID_BUCKET_NAME);
    return audited_transact(objects, decide_set, &(struct allowance_change){allowance, is_allowed},
                            err);
}

bool allowance_require(struct snapshot *snapshot, const struct bucket *bucket,
                       const struct replication_rules *rules, size_t destination,
                       struct error *err) {
    if (rules->is_by_root)
        return true;
    AUTO_ARENA arena = {0};
    struct slice name = rules->destinations[destination].bucket;
    struct row row;
    return row_get(snapshot, allowance_key(&arena, bucket->scope, rules->remote_serial, name),
                   &arena, &row, err) &&
           (row.value.ptr ||
            error_explain(err, ERR_ACCESS_DENIED,
                          "The operator must allow this: talus admin remote allow %.*s %.*s %.*s",
                          SLICE_ARGS(rules->remote), SLICE_ARGS(bucket->name), SLICE_ARGS(name)));
}

static bool list_in_bucket(struct snapshot *snapshot, struct slice bucket_scope,
                           const GArray *remotes, struct arena *arena, GArray *out,
                           struct error *err) {
    struct slice prefix = replication_key(arena, bucket_scope, REPLICATION_ALLOWANCE);
    g_autoptr(scan_t) scan = scan_open(snapshot, prefix, key_prefix_end(arena, prefix));
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct replication_name name;
        if (!replication_key_parse(arena, arena_copy(arena, key), &name, err))
            return false;
        for (size_t i = 0; i < remotes->len; i++) {
            const struct remote *remote = &g_array_index(remotes, struct remote, i);
            struct allowance allowance = {remote->name, name.bucket, name.name};
            if (remote->record.serial == name.number)
                g_array_append_val(out, allowance);
        }
    }
    return scan_status(scan, err);
}

bool allowance_list(struct snapshot *snapshot, struct arena *arena, GArray *out,
                    struct error *err) {
    g_autoptr(GArray) remotes = g_array_new(FALSE, FALSE, sizeof(struct remote));
    g_autoptr(GArray) uses = g_array_new(FALSE, FALSE, sizeof(struct remote_use));
    if (!remote_list(snapshot, arena, remotes, err) ||
        !remote_list_uses(snapshot, arena, uses, err))
        return false;
    for (size_t i = 0; i < uses->len; i++)
        if (!list_in_bucket(snapshot, g_array_index(uses, struct remote_use, i).bucket_scope,
                            remotes, arena, out, err))
            return false;
    return true;
}
