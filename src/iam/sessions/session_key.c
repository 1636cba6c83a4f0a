#include "src/iam/sessions/session_key.h"

#include "keys/schema/value.h"
#include "raft/membership/upgrade.h"
#include "raft/state/rows.h"
#include "raft/transact.h"
#include "src/base/random.h"
#include "src/base/text.h"
#include "src/object/audited.h"
#include "src/object/crypto/secret.h"

struct slice session_key_encode(struct arena *arena, struct slice stored) {
    GString *out = value_begin();
    codec_put_bytes(out, stored);
    return arena_take(arena, out);
}

bool session_key_decode(struct slice value, struct slice *stored, struct error *err) {
    struct cursor cursor = value_open(value);
    *stored = cursor_bytes(&cursor);
    return value_close(&cursor, "the key of sessions", err);
}

static bool open_key(struct vault *vault, struct slice value, struct session_key *out,
                     struct error *err) {
    AUTO_ARENA arena = {0};
    struct slice stored;
    struct slice digits;
    return session_key_decode(value, &stored, err) &&
           secret_open(vault, stored, &arena, &digits, err) &&
           (hex_decode(digits, out, sizeof *out) ||
            error_set(err, ERR_CORRUPT, "the key of sessions is damaged"));
}

bool session_key_find(struct vault *vault, struct snapshot *snapshot, struct session_key *out,
                      bool *exists, struct error *err) {
    AUTO_ARENA arena = {0};
    struct row row;
    if (!row_get(snapshot, SESSION_KEY_ROW, &arena, &row, err))
        return false;
    *exists = row.value.ptr != NULL;
    return !*exists || open_key(vault, row.value, out, err);
}

struct need {
    struct vault *vault;
    struct session_key *key;
};

static bool decide_ensure(struct decision *decision, void *context, struct error *err) {
    const struct need *need = context;
    struct row row;
    if (!decision_read(decision, SESSION_KEY_ROW, &row, err))
        return false;
    if (row.value.ptr)
        return open_key(need->vault, row.value, need->key, err);
    random_fill(need->key, sizeof *need->key);
    const char *digits = hex_encode(decision->arena, slice_at(need->key, sizeof *need->key));
    struct slice stored;
    if (!secret_seal(need->vault, decision, slice_of(digits), &stored, err))
        return false;
    txn_set(decision->txn, SESSION_KEY_ROW, session_key_encode(decision->arena, stored));
    return true;
}

bool session_key_ensure(const struct objects *objects, struct session_key *out, struct error *err) {
    return upgrade_require(objects->cluster, FORMAT_2, "A session", err) &&
           cluster_transact(objects->cluster, decide_ensure, &(struct need){objects->vault, out},
                            err);
}

static bool decide_discard(struct decision *decision, void *context G_GNUC_UNUSED,
                           struct error *err) {
    struct row row;
    if (!decision_read(decision, SESSION_KEY_ROW, &row, err))
        return false;
    if (row.value.ptr)
        txn_delete(decision->txn, SESSION_KEY_ROW);
    return true;
}

bool session_key_discard(const struct objects *objects, struct error *err) {
    return audited_transact(objects, decide_discard, NULL, err);
}
