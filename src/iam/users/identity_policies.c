#include "src/iam/users/identity_policies.h"

#include "raft/membership/upgrade.h"
#include "src/iam/access/account.h"
#include "src/iam/users/builtin_policies.h"
#include "src/iam/users/user_keys.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"

static bool enter_inline(struct decision *decision, struct entity *entity, struct slice name,
                         bool is_in, struct error *err) {
    struct policy_set *set = entity_fields(entity).policies;
    set->inlined = name_list_set(decision->arena, set->inlined, name, is_in);
    if (name_list_count(set->inlined) > INLINE_POLICIES_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS, "A %s has at most %d inline policies.",
                             entity_types[entity->kind].noun, INLINE_POLICIES_MAX);
    return entity_write(decision, entity, err);
}

bool entity_put_inline(struct decision *decision, struct entity *entity, struct slice name,
                       struct policy_record wanted, struct error *err) {
    return enter_inline(decision, entity, name, true, err) &&
           policy_store(decision, entity_as_holder(entity), name, wanted, err);
}

bool entity_delete_inline(struct decision *decision, struct entity *entity, struct slice name,
                          struct error *err) {
    if (!name_list_has(entity_fields(entity).policies->inlined, name))
        return error_explain(err, ERR_NO_SUCH_USER, "There is no such policy.");
    txn_delete(decision->txn, policy_row_key(decision->arena, entity_as_holder(entity), name));
    return enter_inline(decision, entity, name, false, err);
}

static bool require_usable(const struct entity *entity, struct slice policy, struct error *err) {
    struct slice account = account_of_name(policy);
    return slice_is(account, ROOT_ACCOUNT) || slice_equal(account, account_of_name(entity->name)) ||
           error_explain(err, ERR_INVALID_ARGUMENT, "The policy belongs to another account.");
}

bool entity_attach(struct decision *decision, struct entity *entity, struct slice name,
                   bool is_attached, struct error *err) {
    struct policy_set *set = entity_fields(entity).policies;
    struct policy_record record;
    /* Detaching a misspelt name must not look like a success. */
    if (!name_list_has(set->attached, name) &&
        !policy_find(decision->snapshot, MANAGED, name, decision->arena, &record, err))
        return false;
    struct slice wanted = name_list_set(decision->arena, set->attached, name, is_attached);
    return require_usable(entity, name, err) &&
           policy_set_replace_attached(decision, set, wanted, err) &&
           entity_write(decision, entity, err);
}

bool entity_set_boundary(struct decision *decision, struct entity *entity, struct slice name,
                         struct error *err) {
    return require_usable(entity, name, err) &&
           policy_set_replace_boundary(decision, entity_fields(entity).policies, name, err) &&
           entity_write(decision, entity, err);
}

bool managed_policy_remove(struct decision *decision, const struct entity *policy,
                           struct error *err) {
    if (policy_is_builtin(policy->name))
        return error_explain(err, ERR_INVALID_ARGUMENT, "A built-in policy cannot be changed.");
    if (policy->policy.attachments || policy->policy.boundaries)
        return error_explain(err, ERR_USER_IN_USE,
                             "The policy is still attached. Detach it first.");
    struct holder versions = {HOLDER_VERSION, policy->name};
    struct slice names = policy->policy.other_versions;
    for (struct slice name; name_list_next(&names, &name);)
        txn_delete(decision->txn, policy_row_key(decision->arena, versions, name));
    txn_delete(decision->txn, policy_row_key(decision->arena, MANAGED, policy->name));
    return user_change_count(decision, FAMILY_POLICY, -1, MANAGED_POLICIES_MAX, "managed policies",
                             err);
}

struct policy_change {
    struct holder holder;
    struct slice name;
    struct policy_record wanted;
    bool is_attached;
};

static bool open_holder(struct decision *decision, struct holder holder, struct entity *out,
                        struct error *err) {
    g_assert(holder.kind == HOLDER_USER || holder.kind == HOLDER_GROUP);
    if (holder.kind == HOLDER_GROUP)
        return entity_read(decision, ENTITY_GROUP, holder.name, out, err) &&
               entity_require(out, err);
    struct user user;
    if (!user_require(decision, holder.name, &user, err))
        return false;
    *out = (struct entity){ENTITY_USER, user.name, true, .user = user.record};
    return true;
}

static bool decide_put(struct decision *decision, void *context, struct error *err) {
    const struct policy_change *change = context;
    struct entity entity;
    if (change->holder.kind == HOLDER_NONE)
        return policy_store(decision, MANAGED, change->name, change->wanted, err);
    return open_holder(decision, change->holder, &entity, err) &&
           entity_put_inline(decision, &entity, change->name, change->wanted, err);
}

bool identity_policy_put(const struct objects *objects, struct holder holder, struct slice name,
                         struct slice text, struct error *err) {
    struct policy_change change = {holder, name,
                                   .wanted = {.updated_ms = objects->wall_ms(), .text = text}};
    return user_check_label(name, err) &&
           upgrade_require(objects->cluster, FORMAT_2, IDENTITIES_FEATURE, err) &&
           audited_transact(objects, decide_put, &change, err);
}

static bool decide_delete(struct decision *decision, void *context, struct error *err) {
    const struct policy_change *change = context;
    struct entity entity;
    if (change->holder.kind != HOLDER_NONE)
        return open_holder(decision, change->holder, &entity, err) &&
               entity_delete_inline(decision, &entity, change->name, err);
    return entity_read(decision, ENTITY_POLICY, change->name, &entity, err) &&
           entity_require(&entity, err) && managed_policy_remove(decision, &entity, err);
}

bool identity_policy_delete(const struct objects *objects, struct holder holder, struct slice name,
                            struct error *err) {
    return audited_transact(objects, decide_delete, &(struct policy_change){holder, .name = name},
                            err);
}

static bool decide_attach(struct decision *decision, void *context, struct error *err) {
    const struct policy_change *change = context;
    struct entity entity;
    return open_holder(decision, change->holder, &entity, err) &&
           entity_attach(decision, &entity, change->name, change->is_attached, err);
}

bool identity_policy_attach(const struct objects *objects, struct holder holder, struct slice name,
                            bool is_attached, struct error *err) {
    return audited_transact(objects, decide_attach,
                            &(struct policy_change){holder, name, .is_attached = is_attached}, err);
}
