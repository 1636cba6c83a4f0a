#include "src/iam/users/identity_policies.h"

#include "raft/membership/upgrade.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/user_keys.h"
#include "src/iam/users/user_names.h"
#include "src/object/audited.h"

struct policy_change {
    struct holder holder;
    struct slice name;
    struct policy_record wanted;
    bool is_attached;
};

/* The record of a user or of a group, while a transaction edits its policies. */
struct open_holder {
    struct user user;
    struct group group;
    struct policy_set *set; /* Points into one of those. */
};

static bool holder_open(struct decision *decision, struct holder holder, struct open_holder *out,
                        struct error *err) {
    g_assert(holder.kind == HOLDER_USER || holder.kind == HOLDER_GROUP);
    bool is_user = holder.kind == HOLDER_USER;
    out->set = is_user ? &out->user.record.policies : &out->group.record.policies;
    return is_user ? user_require(decision, holder.name, &out->user, err)
                   : group_require(decision, holder.name, &out->group, err);
}

static bool holder_write(struct decision *decision, const struct open_holder *holder,
                         struct error *err) {
    if (holder->set == &holder->user.record.policies)
        return user_write_with_keys(decision, &holder->user, err);
    group_write(decision, &holder->group);
    return true;
}

static bool enter_inline(struct decision *decision, const struct policy_change *change, bool is_in,
                         struct error *err) {
    struct open_holder holder;
    if (!holder_open(decision, change->holder, &holder, err))
        return false;
    holder.set->inlined = name_list_set(decision->arena, holder.set->inlined, change->name, is_in);
    if (name_list_count(holder.set->inlined) > INLINE_POLICIES_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS,
                             "A user or a group has at most %d inline policies.",
                             INLINE_POLICIES_MAX);
    return holder_write(decision, &holder, err);
}

static bool decide_put(struct decision *decision, void *context, struct error *err) {
    const struct policy_change *change = context;
    return (change->holder.kind == HOLDER_NONE || enter_inline(decision, change, true, err)) &&
           policy_store(decision, change->holder, change->name, change->wanted, err);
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
    struct policy_record record;
    if (!policy_read(decision, change->holder, change->name, &record, err))
        return false;
    if (!record.text.ptr)
        return error_explain(err, ERR_NO_SUCH_USER, "There is no such policy.");
    if (record.attachments)
        return error_explain(err, ERR_USER_IN_USE,
                             "The policy is still attached. Detach it first.");
    txn_delete(decision->txn, policy_row_key(decision->arena, change->holder, change->name));
    return change->holder.kind == HOLDER_NONE
               ? user_change_count(decision, FAMILY_POLICY, -1, MANAGED_POLICIES_MAX,
                                   "managed policies", err)
               : enter_inline(decision, change, false, err);
}

bool identity_policy_delete(const struct objects *objects, struct holder holder, struct slice name,
                            struct error *err) {
    return audited_transact(objects, decide_delete, &(struct policy_change){holder, .name = name},
                            err);
}

static bool decide_attach(struct decision *decision, void *context, struct error *err) {
    const struct policy_change *change = context;
    struct open_holder holder;
    struct policy_record record;
    if (!holder_open(decision, change->holder, &holder, err))
        return false;
    /* Detaching a misspelt name must not look like a success. */
    if (!name_list_has(holder.set->attached, change->name) &&
        !policy_find(decision->snapshot, MANAGED, change->name, decision->arena, &record, err))
        return false;
    struct slice wanted =
        name_list_set(decision->arena, holder.set->attached, change->name, change->is_attached);
    return policy_set_replace_attached(decision, holder.set, wanted, err) &&
           holder_write(decision, &holder, err);
}

bool identity_policy_attach(const struct objects *objects, struct holder holder, struct slice name,
                            bool is_attached, struct error *err) {
    return audited_transact(objects, decide_attach,
                            &(struct policy_change){holder, name, .is_attached = is_attached}, err);
}
