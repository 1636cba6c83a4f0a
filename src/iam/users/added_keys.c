#include "src/iam/users/added_keys.h"

#include "raft/membership/upgrade.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"
#include "src/object/crypto/secret.h"

static struct holder holder_of(struct slice access_key) {
    return (struct holder){HOLDER_KEY, access_key};
}

static bool is_added(const struct user *user, struct slice access_key) {
    return !slice_equal(access_key, user->record.access_key) &&
           !slice_equal(access_key, user->record.old_access_key);
}

bool key_compare(struct vault *vault, struct decision *decision, const struct added_key *wanted,
                 const struct key_record *existing, bool *is_same, struct error *err) {
    struct policy_record policy;
    if (!policy_read(decision, holder_of(wanted->pair.access_key), NO_SLICE, &policy, err))
        return false;
    const struct key_terms *terms = &existing->terms;
    *is_same = secret_equals(vault, existing->secret, wanted->pair.secret) &&
               terms->is_disabled == wanted->terms.is_disabled &&
               terms->expires_ms == wanted->terms.expires_ms &&
               slice_equal(terms->description, wanted->terms.description) &&
               terms->has_policy == (wanted->policy.text.ptr != NULL) &&
               slice_equal(policy.text, wanted->policy.text) &&
               (!terms->has_policy || policy.dialect == wanted->policy.dialect);
    return true;
}

static bool require_room(struct decision *decision, const struct user *user,
                         struct slice access_key, struct error *err) {
    GArray *access_keys;
    if (!user_list_keys(decision->snapshot, user, decision->arena, &access_keys, err))
        return false;
    size_t others = 0;
    for (size_t i = 0; i < access_keys->len; i++) {
        struct slice other = g_array_index(access_keys, struct slice, i);
        others += is_added(user, other) && !slice_equal(other, access_key);
    }
    return others < ADDED_KEYS_MAX ||
           error_explain(err, ERR_TOO_MANY_USERS, "A user has at most %d added keys.",
                         ADDED_KEYS_MAX);
}

bool key_store(struct vault *vault, struct decision *decision, const struct user *user,
               const struct added_key *key, struct error *err) {
    struct slice access_key = key->pair.access_key;
    struct key_pair stored = {access_key, NO_SLICE};
    struct key_terms terms = key->terms;
    terms.has_policy = key->policy.text.ptr != NULL;
    if (!user_check_description(terms.description, err) ||
        !require_room(decision, user, access_key, err) ||
        !secret_seal(vault, decision, key->pair.secret, &stored.secret, err))
        return false;
    user_write(decision, user);
    user_write_key(decision, user, stored, terms);
    txn_set(decision->txn, added_key_key(decision->arena, user->name, access_key), EMPTY_VALUE);
    if (terms.has_policy)
        return policy_store(decision, holder_of(access_key), NO_SLICE, key->policy, err);
    txn_delete(decision->txn, policy_row_key(decision->arena, holder_of(access_key), NO_SLICE));
    return true;
}

static void delete_rows(struct decision *decision, const struct user *user,
                        struct slice access_key) {
    txn_delete(decision->txn, key_record_key(decision->arena, access_key));
    txn_delete(decision->txn, last_use_key(decision->arena, LAST_USE_OF_KEY, access_key));
    if (!is_added(user, access_key))
        return;
    txn_delete(decision->txn, added_key_key(decision->arena, user->name, access_key));
    txn_delete(decision->txn, policy_row_key(decision->arena, holder_of(access_key), NO_SLICE));
}

void key_withdraw(struct decision *decision, struct user *user, struct slice access_key) {
    delete_rows(decision, user, access_key);
    if (slice_equal(access_key, user->record.access_key))
        user->record.access_key = NO_SLICE;
    if (slice_equal(access_key, user->record.old_access_key))
        user->record.old_access_key = NO_SLICE;
    user_write(decision, user);
}

bool key_remove_all(struct decision *decision, const struct user *user, struct error *err) {
    GArray *access_keys;
    if (!user_list_keys(decision->snapshot, user, decision->arena, &access_keys, err))
        return false;
    for (size_t i = 0; i < access_keys->len; i++)
        delete_rows(decision, user, g_array_index(access_keys, struct slice, i));
    return true;
}

struct addition {
    struct vault *vault;
    const struct added_key *key;
};

static bool decide_add(struct decision *decision, void *context, struct error *err) {
    const struct addition *addition = context;
    const struct added_key *key = addition->key;
    struct user user;
    struct key_record existing;
    if (!user_require(decision, key->user, &user, err) ||
        !user_claim_key(decision, &user, key->pair.access_key, &existing, err))
        return false;
    if (!existing.user.ptr)
        return key_store(addition->vault, decision, &user, key, err);
    bool is_same;
    return key_compare(addition->vault, decision, key, &existing, &is_same, err) &&
           (is_same || error_explain(err, ERR_USER_EXISTS,
                                     "The user has this access key, with other settings."));
}

bool key_add(const struct objects *objects, const struct added_key *key, struct error *err) {
    return user_check_pair(key->pair, err) &&
           upgrade_require(objects->cluster, FORMAT_2, IDENTITIES_FEATURE, err) &&
           audited_transact(objects, decide_add, &(struct addition){objects->vault, key}, err);
}

struct key_change {
    struct slice access_key;
    bool is_disabled;
};

static bool require_key(struct decision *decision, struct slice access_key, struct key_record *key,
                        struct user *user, struct error *err) {
    if (!user_read_key(decision, access_key, key, err))
        return false;
    return key->user.ptr ? user_require(decision, key->user, user, err)
                         : error_explain(err, ERR_NO_SUCH_USER, "No user has this access key.");
}

static bool decide_set_disabled(struct decision *decision, void *context, struct error *err) {
    const struct key_change *change = context;
    struct key_record key;
    struct user user;
    if (!require_key(decision, change->access_key, &key, &user, err))
        return false;
    key.terms.is_disabled = change->is_disabled;
    user_write(decision, &user);
    user_write_key(decision, &user, (struct key_pair){change->access_key, key.secret}, key.terms);
    return true;
}

bool key_set_disabled(const struct objects *objects, struct slice access_key, bool is_disabled,
                      struct error *err) {
    return upgrade_require(objects->cluster, FORMAT_2, IDENTITIES_FEATURE, err) &&
           audited_transact(objects, decide_set_disabled,
                            &(struct key_change){access_key, is_disabled}, err);
}

static bool decide_remove(struct decision *decision, void *context, struct error *err) {
    const struct slice *access_key = context;
    struct key_record key;
    struct user user;
    if (!require_key(decision, *access_key, &key, &user, err))
        return false;
    key_withdraw(decision, &user, *access_key);
    return true;
}

bool key_remove(const struct objects *objects, struct slice access_key, struct error *err) {
    return upgrade_require(objects->cluster, FORMAT_2, IDENTITIES_FEATURE, err) &&
           audited_transact(objects, decide_remove, &access_key, err);
}
