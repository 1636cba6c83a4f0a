#include "src/object/crypto/master_key.h"

#include "src/object/crypto/key_holders.h"
#include "src/object/crypto/vault.h"

struct first_use {
    struct cluster *cluster;
    const struct master_key *key;
};

static bool decide_register(struct decision *decision, void *context, struct error *err) {
    const struct first_use *use = context;
    struct key_history history;
    if (!key_history_read(decision, &history, err))
        return false;
    if (history.count)
        return true;
    if (!key_holders_require_majority(use->cluster, use->key->id, err))
        return false;
    history.entries[history.count++].check = cipher_key_make_check(use->key, decision->arena);
    key_history_write(decision, &history);
    return true;
}

static bool learn_or_register(struct cluster *cluster, struct snapshot *snapshot,
                              struct vault *vault, struct error *err) {
    AUTO_ARENA arena = {0};
    struct key_history history = {0};
    if (snapshot && !key_history_find(snapshot, &arena, &history, err))
        return false;
    if (history.count) {
        vault_learn(vault, &history);
        return true;
    }
    if (!cluster_transact(cluster, decide_register,
                          &(struct first_use){cluster, vault_given(vault)}, err))
        return false;
    g_autoptr(snapshot_t) latest = cluster_peek(cluster);
    if (!key_history_find(latest, &arena, &history, err))
        return false;
    vault_learn(vault, &history);
    return true;
}

bool cipher_create_checked(const struct objects *objects, struct snapshot *snapshot,
                           const struct keyring *keys, enum encryption_kind kind,
                           struct cipher *out, struct error *err) {
    if (kind == ENCRYPTION_MASTER && keys->vault &&
        !learn_or_register(objects->cluster, snapshot, keys->vault, err))
        return false;
    if (!cipher_create(keys, kind, out, err))
        return false;
    if (cluster_format(objects->cluster) >= FORMAT_2)
        cipher_enable_masking(out);
    return true;
}

void master_key_note_write(const struct objects *objects, struct decision *decision,
                           struct encryption encryption) {
    if (encryption.kind == ENCRYPTION_MASTER && !encryption_masks_digests(&encryption) &&
        cluster_format(objects->cluster) >= FORMAT_2)
        txn_delete(decision->txn, ETAG_PROGRESS_KEY);
}
