#include "src/iam/users/user_keys.h"

#include "raft/membership/upgrade.h"
#include "src/iam/users/own_keys.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"
#include "src/object/crypto/secret.h"
#include "src/object/serial.h"

bool user_check_pair(struct key_pair pair, struct error *err) {
    return user_check_access_key(pair.access_key, err) && user_check_secret(pair.secret, err);
}

bool user_has_pair(struct vault *vault, struct decision *decision, const struct user *user,
                   struct key_pair pair, bool *out, struct error *err) {
    struct key_record key;
    if (!user_read_key(decision, user->record.access_key, &key, err))
        return false;
    *out = slice_equal(user->record.access_key, pair.access_key) &&
           secret_equals(vault, key.secret, pair.secret);
    return true;
}

void user_write_key(struct decision *decision, const struct user *user, struct key_pair pair,
                    struct key_terms terms) {
    const struct user_record *record = &user->record;
    struct key_record key = {
        user->name, pair.secret, record->is_disabled, record->traits, user_record_is_needed(record),
        terms};
    txn_set(decision->txn, key_record_key(decision->arena, pair.access_key),
            key_record_encode(decision->arena, &key));
}

bool user_claim_key(struct decision *decision, const struct user *user, struct slice access_key,
                    struct key_record *out, struct error *err) {
    struct row user_row;
    if (!user_read_key(decision, access_key, out, err) ||
        !decision_read(decision, user_record_key(decision->arena, access_key), &user_row, err))
        return false;
    if (out->user.ptr && !slice_equal(out->user, user->name))
        return error_explain(err, ERR_USER_EXISTS, "The user %.*s has this access key.",
                             SLICE_ARGS(out->user));
    bool is_a_name = user_row.value.ptr || slice_is(access_key, ROOT_USER);
    return !is_a_name || slice_equal(access_key, user->name) ||
           error_explain(err, ERR_USER_EXISTS, "This access key is another user's name.");
}

bool user_add_pair(struct vault *vault, struct decision *decision, struct user *user,
                   struct key_pair pair, uint64_t created_ms, struct error *err) {
    struct key_record key;
    struct row added;
    if (!user_claim_key(decision, user, pair.access_key, &key, err) ||
        !decision_read(decision, added_key_key(decision->arena, user->name, pair.access_key),
                       &added, err))
        return false;
    /* As the main key it would lose its policy and its expiry. */
    if (added.value.ptr)
        return error_explain(err, ERR_USER_EXISTS, "This is one of the user's added keys.");
    if (key.user.ptr && secret_equals(vault, key.secret, pair.secret))
        created_ms = key.terms.created_ms;
    if (!secret_seal(vault, decision, pair.secret, &pair.secret, err))
        return false;
    user->record.access_key = pair.access_key;
    user_write_key(decision, user, pair, (struct key_terms){.created_ms = created_ms});
    return true;
}

void user_remove_key(struct decision *decision, struct slice *access_key) {
    if (access_key->len) {
        txn_delete(decision->txn, key_record_key(decision->arena, *access_key));
        txn_delete(decision->txn, last_use_key(decision->arena, LAST_USE_OF_KEY, *access_key));
    }
    *access_key = NO_SLICE;
}

struct rotation {
    struct vault *vault;
    struct slice name;
    struct key_pair pair;
    bool keeps_old;
    uint64_t now_ms; /* 0 at format 1, which keeps no date with a key. */
};

static bool keep_as_old(struct user_record *record, struct key_pair next, struct error *err) {
    if (record->old_access_key.len)
        return error_explain(err, ERR_TOO_MANY_USERS,
                             "The user has two keys already. Drop the old one first.");
    if (slice_equal(record->access_key, next.access_key))
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "To keep the old pair, the new one needs another access key.");
    record->old_access_key = record->access_key;
    return true;
}

/* A rotation that is repeated leaves the main pair, and so the keys that were made under it. */
static bool rotate_own_keys(struct decision *decision, struct user *user, bool keeps_old,
                            bool is_repeated, struct error *err) {
    if (is_repeated)
        return keeps_old || own_keys_follow(decision, user, OLD_PAIR_ENDS, err);
    return own_keys_follow(decision, user, keeps_old ? MAIN_PAIR_BECOMES_OLD : BOTH_PAIRS_END, err);
}

static bool decide_rotate(struct decision *decision, void *context, struct error *err) {
    const struct rotation *rotation = context;
    struct user user;
    bool is_repeated;
    if (!user_require(decision, rotation->name, &user, err) ||
        !user_has_pair(rotation->vault, decision, &user, rotation->pair, &is_repeated, err) ||
        !rotate_own_keys(decision, &user, rotation->keeps_old, is_repeated, err))
        return false;
    if (!rotation->keeps_old) {
        user_remove_key(decision, &user.record.old_access_key);
        user_remove_key(decision, &user.record.access_key);
    } else if (!is_repeated && !keep_as_old(&user.record, rotation->pair, err)) {
        return false;
    }
    if (!user_add_pair(rotation->vault, decision, &user, rotation->pair, rotation->now_ms, err))
        return false;
    user_write(decision, &user);
    return true;
}

bool user_rotate(const struct objects *objects, struct slice name, struct key_pair pair,
                 bool keeps_old, struct error *err) {
    uint64_t now_ms = cluster_format(objects->cluster) >= FORMAT_2 ? objects->wall_ms() : 0;
    return user_check_pair(pair, err) &&
           audited_transact(objects, decide_rotate,
                            &(struct rotation){objects->vault, name, pair, keeps_old, now_ms}, err);
}

static bool decide_drop(struct decision *decision, void *context, struct error *err) {
    const struct slice *name = context;
    struct user user;
    if (!user_require(decision, *name, &user, err) ||
        !own_keys_follow(decision, &user, OLD_PAIR_ENDS, err))
        return false;
    user_remove_key(decision, &user.record.old_access_key);
    user_write(decision, &user);
    return true;
}

bool user_drop_old_key(const struct objects *objects, struct slice name, struct error *err) {
    return audited_transact(objects, decide_drop, &name, err);
}

bool user_write_with_keys(struct decision *decision, const struct user *user, struct error *err) {
    GArray *access_keys;
    if (!user_list_keys(decision->snapshot, user, decision->arena, &access_keys, err))
        return false;
    for (size_t i = 0; i < access_keys->len; i++) {
        struct slice access_key = g_array_index(access_keys, struct slice, i);
        struct key_record key;
        if (!user_read_key(decision, access_key, &key, err))
            return false;
        if (key.user.ptr)
            user_write_key(decision, user, (struct key_pair){access_key, key.secret}, key.terms);
    }
    user_write(decision, user);
    return true;
}

struct flag_change {
    struct slice name;
    bool is_off;
};

static bool decide_set_disabled(struct decision *decision, void *context, struct error *err) {
    const struct flag_change *change = context;
    struct user user;
    if (!user_require(decision, change->name, &user, err))
        return false;
    user.record.is_disabled = change->is_off;
    return user_write_with_keys(decision, &user, err);
}

bool user_set_disabled(const struct objects *objects, struct slice name, bool is_disabled,
                       struct error *err) {
    return audited_transact(objects, decide_set_disabled, &(struct flag_change){name, is_disabled},
                            err);
}

static bool decide_set_creates_buckets(struct decision *decision, void *context,
                                       struct error *err) {
    const struct flag_change *change = context;
    struct user user;
    if (!user_require(decision, change->name, &user, err))
        return false;
    if (user.record.traits.is_member && !change->is_off)
        return error_explain(
            err, ERR_INVALID_ARGUMENT,
            "This user was created through IAM. Allow it s3:CreateBucket instead.");
    user.record.traits.cannot_create_buckets = change->is_off;
    return user_write_with_keys(decision, &user, err);
}

bool user_set_creates_buckets(const struct objects *objects, struct slice name, bool can_create,
                              struct error *err) {
    return (can_create ||
            upgrade_require(objects->cluster, FORMAT_2, USER_WITHOUT_BUCKETS_FEATURE, err)) &&
           audited_transact(objects, decide_set_creates_buckets,
                            &(struct flag_change){name, !can_create}, err);
}

static bool decide_set_confined(struct decision *decision, void *context, struct error *err) {
    const struct flag_change *change = context;
    struct user user;
    if (!user_require(decision, change->name, &user, err))
        return false;
    user.record.traits.is_confined = !change->is_off;
    return user_write_with_keys(decision, &user, err);
}

bool user_set_confined(const struct objects *objects, struct slice name, bool is_confined,
                       struct error *err) {
    return (!is_confined || upgrade_require(objects->cluster, FORMAT_2, "A confined user", err)) &&
           audited_transact(objects, decide_set_confined, &(struct flag_change){name, !is_confined},
                            err);
}

static bool decide_open_account(struct decision *decision, void *context, struct error *err) {
    const struct slice *name = context;
    struct user user;
    if (!user_require(decision, *name, &user, err))
        return false;
    if (user.record.traits.is_member)
        return error_explain(err, ERR_INVALID_ARGUMENT,
                             "A user that was created through IAM cannot hold an account.");
    return user.record.traits.account || (serial_take(decision, &user.record.traits.account, err) &&
                                          user_write_with_keys(decision, &user, err));
}

bool user_open_account(const struct objects *objects, struct slice name, struct error *err) {
    return upgrade_require(objects->cluster, FORMAT_2, "An account", err) &&
           audited_transact(objects, decide_open_account, &name, err);
}
