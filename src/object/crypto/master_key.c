#include "src/object/crypto/master_key.h"

#define MASTER_CHECK_KEY SLICE("!cluster|master-key")

static bool require_match(const struct keyring *keys, struct slice value, struct error *err) {
    struct cursor cursor = value_open(value);
    struct encryption stored = {ENCRYPTION_MASTER, cursor_bytes(&cursor)};
    AUTO_CIPHER cipher = {0};
    return value_close(&cursor, "the master key's check value", err) &&
           cipher_unlock(keys, &stored, &cipher, err);
}

static bool decide_register(struct decision *decision, void *context, struct error *err) {
    const struct keyring *keys = context;
    struct row row;
    if (!decision_read(decision, MASTER_CHECK_KEY, &row, err))
        return false;
    if (row.value.ptr)
        return require_match(keys, row.value, err);
    AUTO_CIPHER cipher = {0};
    if (!cipher_create(keys, ENCRYPTION_MASTER, &cipher, err))
        return false;
    GString *value = value_begin();
    codec_put_bytes(value, cipher_encryption(&cipher).key_check);
    txn_set(decision->txn, MASTER_CHECK_KEY, arena_take(decision->arena, value));
    return true;
}

static bool check_or_register(const struct objects *objects, struct snapshot *snapshot,
                              struct slice master_key, struct error *err) {
    struct keyring keys = {.master = master_key};
    AUTO_ARENA arena = {0};
    struct row row = {0};
    if (snapshot && !row_get(snapshot, MASTER_CHECK_KEY, &arena, &row, err))
        return false;
    return row.value.ptr ? require_match(&keys, row.value, err)
                         : cluster_transact(objects->cluster, decide_register, &keys, err);
}

bool cipher_create_checked(const struct objects *objects, struct snapshot *snapshot,
                           const struct keyring *keys, enum encryption_kind kind,
                           struct cipher *out, struct error *err) {
    if (!cipher_create(keys, kind, out, err))
        return false;
    if (kind != ENCRYPTION_MASTER)
        return true;
    if (cluster_format(objects->cluster) >= FORMAT_2)
        cipher_enable_masking(out);
    return check_or_register(objects, snapshot, keys->master, err);
}
