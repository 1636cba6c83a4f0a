#include "src/iam/import/adoption.h"

#include "raft/membership/upgrade.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/own_keys.h"
#include "src/iam/users/user_accounts.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"
#include "src/object/crypto/secret.h"

/* Each kind of entry uses some of the fields. */
struct entry {
    struct adoption *adoption;
    struct slice name;
    struct slice text;
    struct slice policies;
    const struct foreign_user *user;
    const struct added_key *key;
};

/* What the store has under the entry's name. */
struct found {
    bool exists;
    bool is_imported;
    bool is_same;
    bool has_pair; /* Of a user: its main pair is the wanted one, even if that is disabled. */
};

static bool choose_outcome(struct adoption *adoption, struct found found, struct error *err) {
    if (!found.exists) {
        adoption->outcome = ADOPTION_CREATED;
        return true;
    }
    if (!found.is_imported)
        return error_explain(err, ERR_USER_EXISTS,
                             "Talus has another one of this name, which no import brought.");
    adoption->outcome = found.is_same ? ADOPTION_UNCHANGED : ADOPTION_REPLACED;
    return found.is_same || adoption->replaces ||
           error_explain(err, ERR_USER_EXISTS,
                         "It differs from what Talus has from an earlier import. --force replaces "
                         "that.");
}

/* A search for a user that no import brought, and that has a policy or is in a group. */
struct reach {
    struct arena *arena;
    struct slice policy; /* May be absent. */
    GPtrArray *groups;   /* Of their names. */
    struct slice native; /* The name of such a user, once it is found. */
};

static void note_group(const struct group *group, void *context) {
    struct reach *reach = context;
    if (name_list_has(group->record.policies.attached, reach->policy))
        g_ptr_array_add(reach->groups, (void *)arena_copy(reach->arena, group->name).ptr);
}

static void note_user(const struct user *user, void *context) {
    struct reach *reach = context;
    if (user->record.is_imported || reach->native.ptr)
        return;
    bool is_reached = name_list_has(user->record.policies.attached, reach->policy);
    for (size_t i = 0; i < reach->groups->len; i++)
        is_reached |= name_list_has(user->record.groups, slice_of(reach->groups->pdata[i]));
    if (is_reached)
        reach->native = arena_copy(reach->arena, user->name);
}

/* The operator may have given an imported policy or group to one of its own users. */
static bool require_no_native_user(struct decision *decision, struct slice policy,
                                   struct slice group, struct error *err) {
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    struct reach reach = {decision->arena, policy, .groups = groups};
    if (group.ptr)
        g_ptr_array_add(groups, (void *)arena_copy(decision->arena, group).ptr);
    if ((policy.ptr && !group_list(decision->snapshot, note_group, &reach, err)) ||
        !user_list(decision->snapshot, note_user, &reach, err))
        return false;
    return !reach.native.ptr ||
           error_explain(err, ERR_USER_EXISTS,
                         "Replacing it would change the rights of %.*s, whom no import brought.",
                         SLICE_ARGS(reach.native));
}

static bool transact(decide_fn *decide, struct entry entry, struct error *err) {
    const struct objects *objects = entry.adoption->objects;
    return upgrade_require(objects->cluster, FORMAT_2, "An import of identities", err) &&
           replicas_require_room(objects->replicas, err) &&
           audited_transact(objects, decide, &entry, err);
}

static bool decide_policy(struct decision *decision, void *context, struct error *err) {
    const struct entry *entry = context;
    struct adoption *adoption = entry->adoption;
    struct policy_record record;
    if (!policy_read(decision, MANAGED, entry->name, &record, err))
        return false;
    struct found found = {record.text.ptr != NULL, record.dialect == DIALECT_MINIO,
                          .is_same = slice_equal(record.text, entry->text)};
    if (!choose_outcome(adoption, found, err))
        return false;
    if (adoption->outcome == ADOPTION_UNCHANGED)
        return true;
    struct policy_record wanted = {
        .updated_ms = adoption->objects->wall_ms(), .dialect = DIALECT_MINIO, .text = entry->text};
    return (!found.exists || require_no_native_user(decision, entry->name, NO_SLICE, err)) &&
           policy_store(decision, MANAGED, entry->name, wanted, err);
}

bool adopt_policy(struct adoption *adoption, struct slice name, struct slice text,
                  struct error *err) {
    return user_check_label(name, err) &&
           transact(decide_policy, (struct entry){adoption, name, .text = text}, err);
}

static bool decide_group(struct decision *decision, void *context, struct error *err) {
    const struct entry *entry = context;
    struct adoption *adoption = entry->adoption;
    struct group group;
    if (!group_read(decision, entry->name, &group, err))
        return false;
    struct group_record *record = &group.record;
    struct found found = {record->serial != 0, record->is_imported,
                          .is_same = slice_equal(record->policies.attached, entry->policies)};
    if (!choose_outcome(adoption, found, err))
        return false;
    if (adoption->outcome == ADOPTION_UNCHANGED)
        return true;
    bool is_ready = found.exists ? require_no_native_user(decision, NO_SLICE, entry->name, err)
                                 : group_enrol(decision, adoption->objects, &group, err);
    if (!is_ready ||
        !policy_set_replace_attached(decision, &record->policies, entry->policies, err))
        return false;
    record->is_imported = true;
    group_write(decision, &group);
    return true;
}

bool adopt_group(struct adoption *adoption, struct slice name, struct slice policies,
                 struct error *err) {
    return transact(decide_group, (struct entry){adoption, name, .policies = policies}, err);
}

static bool find_user(struct vault *vault, struct decision *decision,
                      const struct foreign_user *wanted, struct user *user, struct found *out,
                      struct error *err) {
    struct row row;
    struct key_record key;
    const struct user_record *record = &user->record;
    *user = (struct user){.name = wanted->name};
    if (!decision_read(decision, user_record_key(decision->arena, wanted->name), &row, err) ||
        (row.value.ptr && !user_record_decode(row.value, &user->record, err)) ||
        !user_read_key(decision, record->access_key, &key, err))
        return false;
    bool has_pair = slice_equal(record->access_key, wanted->secret.ptr ? wanted->name : NO_SLICE) &&
                    secret_equals(vault, key.secret, wanted->secret);
    *out = (struct found){row.value.ptr != NULL, record->is_imported,
                          has_pair && !key.terms.is_disabled && record->traits.is_confined &&
                              record->is_disabled == wanted->is_disabled &&
                              slice_equal(record->groups, wanted->groups) &&
                              slice_equal(record->policies.attached, wanted->policies),
                          has_pair};
    return true;
}

static bool decide_user(struct decision *decision, void *context, struct error *err) {
    const struct entry *entry = context;
    const struct foreign_user *wanted = entry->user;
    struct user user;
    struct found found;
    struct vault *vault = entry->adoption->objects->vault;
    if (!find_user(vault, decision, wanted, &user, &found, err) ||
        !choose_outcome(entry->adoption, found, err))
        return false;
    if (entry->adoption->outcome == ADOPTION_UNCHANGED)
        return true;
    struct user_record *record = &user.record;
    record->is_imported = true;
    record->is_disabled = wanted->is_disabled;
    record->traits.is_confined = true;
    record->traits.cannot_create_buckets = true;
    if ((!found.exists && !user_enrol(decision, entry->adoption->objects, &user, err)) ||
        !group_replace_memberships(decision, &user, wanted->groups, err) ||
        !policy_set_replace_attached(decision, &record->policies, wanted->policies, err) ||
        !user_write_with_keys(decision, &user, err) ||
        !own_keys_follow(decision, &user, found.has_pair ? OLD_PAIR_ENDS : BOTH_PAIRS_END, err))
        return false;
    user_remove_key(decision, &record->access_key);
    user_remove_key(decision, &record->old_access_key);
    if (wanted->secret.ptr &&
        !user_add_pair(vault, decision, &user, (struct key_pair){wanted->name, wanted->secret}, 0,
                       err))
        return false;
    user_write(decision, &user);
    return true;
}

bool adopt_user(struct adoption *adoption, const struct foreign_user *user, struct error *err) {
    return user_check_imported_name(user->name, err) &&
           (!user->secret.ptr || user_check_imported_pair(user->name, user->secret, err)) &&
           transact(decide_user, (struct entry){adoption, .user = user}, err);
}

static bool decide_key(struct decision *decision, void *context, struct error *err) {
    const struct entry *entry = context;
    struct added_key key = *entry->key;
    key.terms.is_imported = true;
    struct user user;
    struct key_record existing;
    if (!user_require(decision, key.user, &user, err))
        return false;
    if (!user.record.is_imported)
        return error_explain(err, ERR_USER_EXISTS, "No import brought its user.");
    if (!user_claim_key(decision, &user, key.pair.access_key, &existing, err))
        return false;
    struct found found = {existing.user.ptr != NULL, .is_imported = existing.terms.is_imported};
    struct vault *vault = entry->adoption->objects->vault;
    return key_compare(vault, decision, &key, &existing, &found.is_same, err) &&
           choose_outcome(entry->adoption, found, err) &&
           (entry->adoption->outcome == ADOPTION_UNCHANGED ||
            key_store(vault, decision, &user, &key, err));
}

bool adopt_key(struct adoption *adoption, const struct added_key *key, struct error *err) {
    return user_check_imported_pair(key->pair.access_key, key->pair.secret, err) &&
           transact(decide_key, (struct entry){adoption, .key = key}, err);
}
