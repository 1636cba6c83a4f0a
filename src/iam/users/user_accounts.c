#include "src/iam/users/user_accounts.h"

#include "keys/records/channel_record.h"
#include "keys/schema/quota_key.h"
#include "raft/membership/upgrade.h"
#include "src/iam/users/added_keys.h"
#include "src/iam/users/entity.h"
#include "src/iam/users/former_users.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/user.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"
#include "src/object/serial.h"

static bool change_count(struct decision *decision, int change, struct error *err) {
    return user_change_count(decision, FAMILY_USER, change, USERS_MAX, "users", err);
}

static bool require_same(struct vault *vault, struct decision *decision,
                         const struct new_user *wanted, struct error *err) {
    struct user user;
    bool has_pair;
    if (!user_require(decision, wanted->name, &user, err) ||
        !user_has_pair(vault, decision, &user, wanted->pair, &has_pair, err))
        return false;
    if (!has_pair)
        return error_explain(err, ERR_USER_EXISTS, "This user exists, with other keys.");
    if (wanted->email.ptr &&
        !slice_is_any_case(user.record.email, arena_copy(decision->arena, wanted->email).ptr))
        return error_explain(err, ERR_USER_EXISTS, "This user exists, without that email address.");
    if (wanted->can_create_buckets && user.record.traits.cannot_create_buckets)
        return error_explain(err, ERR_USER_EXISTS,
                             "This user exists, without the right to create buckets.");
    return true;
}

bool user_require_no_such_key(struct decision *decision, struct slice name, struct error *err) {
    struct key_record key;
    if (!user_read_key(decision, name, &key, err))
        return false;
    return !key.user.ptr ||
           error_explain(err, ERR_USER_EXISTS, "This name is an access key of the user %.*s.",
                         SLICE_ARGS(key.user));
}

static bool claim_email(struct decision *decision, const struct user *user, struct error *err) {
    struct slice key = email_record_key(decision->arena, user->record.email);
    struct row row;
    struct slice holder;
    if (!decision_read(decision, key, &row, err))
        return false;
    if (row.value.ptr)
        return email_record_decode(row.value, &holder, err) &&
               error_explain(err, ERR_USER_EXISTS, "The user %.*s has this email address.",
                             SLICE_ARGS(holder));
    txn_set(decision->txn, key, email_record_encode(decision->arena, user->name));
    return true;
}

static bool assign_traits(struct decision *decision, const struct objects *objects,
                          struct slice name, struct user_traits *out, struct error *err) {
    if (!user_name_was_used(decision, name, &out->reuses_name, err))
        return false;
    if (cluster_format(objects->cluster) >= FORMAT_2) {
        txn_delete(decision->txn, former_user_key(decision->arena, name));
        return serial_take(decision, &out->serial, err);
    }
    bool needs_traits = out->cannot_create_buckets || out->reuses_name;
    if (!needs_traits && !user_name_is_mentioned(decision->snapshot, name, &needs_traits, err))
        return false;
    return !needs_traits || error_code(err, ERR_FORMAT_HELD);
}

bool user_enrol(struct decision *decision, const struct objects *objects, struct user *user,
                struct error *err) {
    user->record.created_ms = objects->wall_ms();
    return user_require_no_such_key(decision, user->name, err) &&
           assign_traits(decision, objects, user->name, &user->record.traits, err) &&
           change_count(decision, +1, err);
}

struct creation {
    const struct objects *objects;
    const struct new_user *wanted;
};

static bool decide_create(struct decision *decision, void *context, struct error *err) {
    const struct creation *creation = context;
    const struct new_user *wanted = creation->wanted;
    struct row existing;
    if (!decision_read(decision, user_record_key(decision->arena, wanted->name), &existing, err))
        return false;
    if (existing.value.ptr)
        return require_same(creation->objects->vault, decision, wanted, err);
    struct user user = {wanted->name, {.email = wanted->email}};
    user.record.traits.cannot_create_buckets = !wanted->can_create_buckets;
    if (!user_enrol(decision, creation->objects, &user, err) ||
        !user_add_pair(creation->objects->vault, decision, &user, wanted->pair, 0, err) ||
        (wanted->email.ptr && !claim_email(decision, &user, err)))
        return false;
    user_write(decision, &user);
    return true;
}

bool user_create(const struct objects *objects, const struct new_user *user, struct error *err) {
    if (!user_check_name(user->name, err) ||
        (user->email.ptr && !user_check_email(user->email, err)) ||
        !user_check_pair(user->pair, err) || !replicas_require_room(objects->replicas, err))
        return false;
    struct creation creation = {objects, user};
    if (audited_transact(objects, decide_create, &creation, err))
        return true;
    const char *feature = user->can_create_buckets ? "A name that an earlier user may have had"
                                                   : USER_WITHOUT_BUCKETS_FEATURE;
    /* The format level may be about to rise, as in a new cluster, so wait for that and try
     * again. */
    return err->code == ERR_FORMAT_HELD &&
           upgrade_require(objects->cluster, FORMAT_2, feature, err) &&
           audited_transact(objects, decide_create, &creation, err);
}

struct user_removal {
    struct decision *decision;
    struct slice id;
    struct slice heir;
    struct error *err;
    bool may_delete;
};

static bool detach_from_bucket(const struct user_removal *removal, const struct bucket *bucket) {
    struct decision *decision = removal->decision;
    if (slice_equal(bucket->record.owner, removal->id))
        return error_explain(removal->err, ERR_USER_IN_USE,
                             "The user still owns buckets, such as %.*s. Delete them first.",
                             SLICE_ARGS(bucket->name));
    enum grant_level level;
    if (!user_find_grant(decision->snapshot, bucket, removal->id, &level, removal->err))
        return false;
    if (level == GRANT_NONE)
        return true;
    struct slice key = grant_key(decision->arena, bucket, removal->id);
    struct row row;
    if (!decision_read(decision, key, &row, removal->err))
        return false;
    txn_delete(decision->txn, key);
    if (removal->heir.ptr)
        txn_set(decision->txn, grant_key(decision->arena, bucket, removal->heir), row.value);
    return true;
}

static bool visit_bucket(const struct bucket *bucket, void *context) {
    struct user_removal *removal = context;
    removal->may_delete = detach_from_bucket(removal, bucket);
    return removal->may_delete;
}

static bool detach_from_all_buckets(struct decision *decision, struct slice id, struct slice heir,
                                    struct error *err) {
    struct user_removal removal = {decision, id, heir, err, .may_delete = true};
    struct row generations;
    return decision_read(decision, family_prefix(FAMILY_GENERATION), &generations, err) &&
           bucket_list(decision->snapshot, visit_bucket, &removal, err) && removal.may_delete;
}

/* Channels record their owner by name, so a later user of the same name could otherwise send events
 * to them. */
static bool require_no_channel(struct decision *decision, struct slice name, struct error *err) {
    g_autoptr(scan_t) scan =
        rows_scan(decision->snapshot, decision->arena, FAMILY_CHANNEL, NO_SLICE);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct channel_record record;
        if (!channel_record_decode(row.value, &record, err))
            return false;
        struct scope scope = scope_parse(decision->arena, key_scope(FAMILY_CHANNEL, key));
        if (slice_equal(record.owner, name))
            return error_explain(err, ERR_USER_IN_USE,
                                 "The user still owns channels, such as %.*s.",
                                 SLICE_ARGS(scope.bucket));
    }
    return scan_status(scan, err);
}

bool user_hand_over(struct decision *decision, const struct user *user, struct slice heir,
                    struct error *err) {
    struct arena *arena = decision->arena;
    struct slice id = user_id_of(arena, user);
    struct row quota;
    uint64_t limit_bytes;
    if (!detach_from_all_buckets(decision, id, heir, err) ||
        !require_no_channel(decision, user->name, err) ||
        !decision_read(decision, quota_user_key(arena, QUOTA_LIMIT, id), &quota, err) ||
        !number_decode(quota.value, &limit_bytes, err))
        return false;
    /* A quota that was removed leaves its row, with a limit of 0. */
    if (heir.ptr && limit_bytes)
        return error_explain(err, ERR_USER_IN_USE, "The user has a quota. Remove that first.");
    txn_delete(decision->txn, quota_user_key(arena, QUOTA_LIMIT, id));
    txn_delete(decision->txn, quota_user_key(arena, QUOTA_TOTAL, id));
    txn_set(decision->txn, former_user_key(arena, user->name), EMPTY_VALUE);
    return true;
}

static bool require_empty_account(struct decision *decision, uint64_t number, struct error *err) {
    struct slice account = account_id_of(decision->arena, number);
    for (enum entity_kind kind = 0; kind < ENTITY_KINDS && number; kind++) {
        GArray *names;
        if (!entity_list(decision->snapshot, kind, account, decision->arena, &names, err))
            return false;
        if (names->len)
            return error_explain(err, ERR_USER_IN_USE,
                                 "The user's account still has %s. Delete them first.",
                                 entity_types[kind].plural);
    }
    return true;
}

bool user_remove(struct decision *decision, struct user *user, struct error *err) {
    struct holder holder = {HOLDER_USER, user->name};
    if (!user_hand_over(decision, user, NO_SLICE, err) ||
        !require_empty_account(decision, user->record.traits.account, err) ||
        !key_remove_all(decision, user, err) ||
        !group_replace_memberships(decision, user, NO_SLICE, err) ||
        !policy_set_clear(decision, holder, &user->record.policies, err))
        return false;
    if (user->record.email.len)
        txn_delete(decision->txn, email_record_key(decision->arena, user->record.email));
    txn_delete(decision->txn, user_record_key(decision->arena, user->name));
    return change_count(decision, -1, err);
}

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    const struct slice *name = context;
    struct user user;
    return user_require(decision, *name, &user, err) && user_remove(decision, &user, err);
}

bool user_delete(const struct objects *objects, struct slice name, struct error *err) {
    return audited_transact(objects, decide_delete, &name, err);
}
