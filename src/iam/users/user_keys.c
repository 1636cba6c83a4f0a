#include "src/iam/users/user_keys.h"

#include "raft/membership/upgrade.h"
#include "src/iam/users/user_names.h"

bool user_check_pair(struct key_pair pair, struct error *err) {
    return user_check_access_key(pair.access_key, err) && user_check_secret(pair.secret, err);
}

bool user_has_pair(struct decision *decision, const struct user *user, struct key_pair pair,
                   bool *out, struct error *err) {
    struct key_record key;
    if (!user_read_key(decision, user->record.access_key, &key, err))
        return false;
    *out = slice_equal(user->record.access_key, pair.access_key) &&
           slice_equal(key.secret, pair.secret);
    return true;
}

static void write_key(struct decision *decision, const struct user *user, struct key_pair pair) {
    struct key_record key = {user->name, pair.secret, user->record.is_disabled,
                             user->record.traits};
    txn_set(decision->txn, key_record_key(decision->arena, pair.access_key),
            key_record_encode(decision->arena, &key));
}

bool user_add_pair(struct decision *decision, struct user *user, struct key_pair pair,
                   struct error *err) {
    struct key_record key;
    struct row user_row;
    if (!user_read_key(decision, pair.access_key, &key, err) ||
        !decision_read(decision, user_record_key(decision->arena, pair.access_key), &user_row, err))
        return false;
    if (key.user.ptr && !slice_equal(key.user, user->name))
        return error_explain(err, ERR_USER_EXISTS, "The user %.*s has this access key.",
                             SLICE_ARGS(key.user));
    bool is_a_name = user_row.value.ptr || slice_is(pair.access_key, ROOT_USER);
    if (is_a_name && !slice_equal(pair.access_key, user->name))
        return error_explain(err, ERR_USER_EXISTS, "This access key is another user's name.");
    user->record.access_key = pair.access_key;
    write_key(decision, user, pair);
    return true;
}

void user_remove_key(struct decision *decision, struct slice *access_key) {
    if (access_key->len)
        txn_delete(decision->txn, key_record_key(decision->arena, *access_key));
    *access_key = NO_SLICE;
}

struct rotation {
    struct slice name;
    struct key_pair pair;
    bool keeps_old;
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

static bool decide_rotate(struct decision *decision, void *context, struct error *err) {
    const struct rotation *rotation = context;
    struct user user;
    bool is_repeated;
    if (!user_require(decision, rotation->name, &user, err) ||
        !user_has_pair(decision, &user, rotation->pair, &is_repeated, err))
        return false;
    if (!rotation->keeps_old) {
        user_remove_key(decision, &user.record.old_access_key);
        user_remove_key(decision, &user.record.access_key);
    } else if (!is_repeated && !keep_as_old(&user.record, rotation->pair, err)) {
        return false;
    }
    if (!user_add_pair(decision, &user, rotation->pair, err))
        return false;
    user_write(decision, &user);
    return true;
}

bool user_rotate(const struct objects *objects, struct slice name, struct key_pair pair,
                 bool keeps_old, struct error *err) {
    return user_check_pair(pair, err) &&
           cluster_transact(objects->cluster, decide_rotate,
                            &(struct rotation){name, pair, keeps_old}, err);
}

static bool decide_drop(struct decision *decision, void *context, struct error *err) {
    const struct slice *name = context;
    struct user user;
    if (!user_require(decision, *name, &user, err))
        return false;
    user_remove_key(decision, &user.record.old_access_key);
    user_write(decision, &user);
    return true;
}

bool user_drop_old_key(const struct objects *objects, struct slice name, struct error *err) {
    return cluster_transact(objects->cluster, decide_drop, &name, err);
}

/* A key's row has copies of some of its user's fields. This brings them up to date. */
static bool rewrite_key(struct decision *decision, const struct user *user, struct slice access_key,
                        struct error *err) {
    struct key_record key;
    if (!user_read_key(decision, access_key, &key, err))
        return false;
    if (key.user.ptr)
        write_key(decision, user, (struct key_pair){access_key, key.secret});
    return true;
}

static bool write_user_and_keys(struct decision *decision, const struct user *user,
                                struct error *err) {
    user_write(decision, user);
    return rewrite_key(decision, user, user->record.access_key, err) &&
           rewrite_key(decision, user, user->record.old_access_key, err);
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
    return write_user_and_keys(decision, &user, err);
}

bool user_set_disabled(const struct objects *objects, struct slice name, bool is_disabled,
                       struct error *err) {
    return cluster_transact(objects->cluster, decide_set_disabled,
                            &(struct flag_change){name, is_disabled}, err);
}

static bool decide_set_creates_buckets(struct decision *decision, void *context,
                                       struct error *err) {
    const struct flag_change *change = context;
    struct user user;
    if (!user_require(decision, change->name, &user, err))
        return false;
    user.record.traits.cannot_create_buckets = change->is_off;
    return write_user_and_keys(decision, &user, err);
}

bool user_set_creates_buckets(const struct objects *objects, struct slice name, bool can_create,
                              struct error *err) {
    return (can_create ||
            upgrade_require(objects->cluster, FORMAT_2, USER_WITHOUT_BUCKETS_FEATURE, err)) &&
           cluster_transact(objects->cluster, decide_set_creates_buckets,
                            &(struct flag_change){name, !can_create}, err);
}
