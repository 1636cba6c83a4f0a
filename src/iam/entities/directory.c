#include "src/iam/entities/directory.h"

#include "keys/schema/name_list.h"
#include "keys/schema/user_id.h"
#include "src/iam/access/account.h"
#include "src/iam/users/builtin_policies.h"
#include "src/iam/users/identity_policies.h"
#include "src/iam/users/user_accounts.h"
#include "src/object/serial.h"

unsigned directory_limit(struct account account, enum entity_kind kind) {
    if (!account.holder.ptr)
        return entity_types[kind].count_max;
    return kind == ENTITY_PROVIDER ? PROVIDERS_OF_ACCOUNT_MAX : ENTITIES_OF_ACCOUNT_MAX;
}

struct search {
    size_t total;   /* The account's entities of the kind. */
    size_t matches; /* Those with the name, in any case. */
    struct slice last_match;
};

static bool search_names(struct decision *decision, enum entity_kind kind, struct slice name,
                         struct slice except, struct search *out, struct error *err) {
    GArray *names;
    if (!entity_list(decision->snapshot, kind, account_of_name(name), decision->arena, &names, err))
        return false;
    const char *wanted = arena_copy(decision->arena, name).ptr;
    *out = (struct search){.total = names->len};
    for (size_t i = 0; i < names->len; i++) {
        struct slice other = g_array_index(names, struct slice, i);
        if (slice_is_any_case(other, wanted) && !slice_equal(other, except)) {
            out->matches++;
            out->last_match = other;
        }
    }
    return true;
}

bool directory_find(struct decision *decision, struct slice account, enum entity_kind kind,
                    struct slice name, struct entity *out, struct error *err) {
    /* Such a name would lead from root's account into another. */
    if (!slice_is(account_of_name(name), ROOT_ACCOUNT) ||
        (kind == ENTITY_POLICY && policy_is_builtin(name)))
        return error_explain(err, ERR_INVALID_ARGUMENT, "This name is reserved.");
    name = account_qualify(decision->arena, account, name);
    struct search search = {0};
    return entity_read(decision, kind, name, out, err) &&
           (out->exists || search_names(decision, kind, name, NO_SLICE, &search, err)) &&
           (search.matches != 1 || entity_read(decision, kind, search.last_match, out, err));
}

static bool refuse_match(const struct search *search, enum entity_kind kind, struct error *err) {
    struct slice name = account_local_name(search->last_match);
    return !search->matches || error_explain(err, ERR_USER_EXISTS, "The %s '%.*s' exists already.",
                                             entity_types[kind].noun, SLICE_ARGS(name));
}

bool directory_require_free(struct decision *decision, enum entity_kind kind, struct slice name,
                            struct slice own, struct error *err) {
    struct search search;
    return search_names(decision, kind, name, own, &search, err) &&
           refuse_match(&search, kind, err);
}

static bool change_count(struct decision *decision, enum entity_kind kind, int change,
                         struct error *err) {
    const struct entity_type *type = &entity_types[kind];
    return user_change_count(decision, type->family, change, type->count_max, type->plural, err);
}

static bool confirm_holder(struct decision *decision, struct slice id, struct error *err) {
    struct entity holder;
    if (!entity_read(decision, ENTITY_USER, user_id_name(id), &holder, err))
        return false;
    struct slice found = user_id_make(decision->arena, holder.name, holder.user.traits.serial);
    return (holder.exists && slice_equal(found, id)) || error_code(err, ERR_BAD_ACCESS_KEY);
}

static bool enrol_user(struct decision *decision, const struct objects *objects,
                       struct entity *entity, struct error *err) {
    struct user user = {entity->name, entity->user};
    user.record.traits.is_member = true;
    user.record.traits.cannot_create_buckets = true;
    if (!user_enrol(decision, objects, &user, err))
        return false;
    entity->user = user.record;
    return true;
}

bool directory_enrol(struct decision *decision, const struct objects *objects,
                     struct account account, struct entity *entity, struct error *err) {
    enum entity_kind kind = entity->kind;
    struct search search;
    if (!search_names(decision, kind, entity->name, NO_SLICE, &search, err) ||
        !refuse_match(&search, kind, err) ||
        (account.holder.ptr && !confirm_holder(decision, account.holder, err)))
        return false;
    unsigned max = directory_limit(account, kind);
    if (search.total >= max)
        return error_explain(err, ERR_TOO_MANY_USERS, "An account has at most %u %s.", max,
                             entity_types[kind].plural);
    entity->exists = true;
    if (kind == ENTITY_ROLE)
        entity->role.account_holder = user_id_name(account.holder);
    if (kind == ENTITY_USER) {
        entity->user.account_holder = user_id_name(account.holder);
        return enrol_user(decision, objects, entity, err);
    }
    struct entity_fields fields = entity_fields(entity);
    *fields.created_ms = objects->wall_ms();
    return serial_take(decision, fields.serial, err) && change_count(decision, kind, +1, err);
}

static bool count_uses(struct snapshot *snapshot, struct slice account, enum entity_kind kind,
                       struct entity *policy, struct error *err) {
    AUTO_ARENA arena = {0};
    GArray *names;
    if (!entity_list(snapshot, kind, account, &arena, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        AUTO_ARENA scratch = {0};
        struct entity holder;
        if (!entity_get(snapshot, kind, g_array_index(names, struct slice, i), &scratch, &holder,
                        err))
            return false;
        const struct policy_set *set = entity_fields(&holder).policies;
        policy->policy.attachments += name_list_has(set->attached, policy->name);
        policy->policy.boundaries += slice_equal(set->boundary, policy->name);
    }
    return true;
}

bool directory_localize(struct snapshot *snapshot, struct account account, struct entity *entity,
                        struct error *err) {
    if (!account.holder.ptr || entity->kind != ENTITY_POLICY || !policy_is_builtin(entity->name))
        return true;
    entity->policy.attachments = 0;
    entity->policy.boundaries = 0;
    for (enum entity_kind kind = ENTITY_USER; kind <= ENTITY_ROLE; kind++)
        if (!count_uses(snapshot, account.id, kind, entity, err))
            return false;
    return true;
}

static bool refuse_removal(const struct entity *entity, const char *things, struct error *err) {
    return error_explain(err, ERR_USER_IN_USE, "The %s still has %s. Remove them first.",
                         entity_types[entity->kind].noun, things);
}

static bool remove_user(struct decision *decision, const struct entity *entity, struct error *err) {
    struct user user = {entity->name, entity->user};
    GArray *access_keys;
    if (!user_list_keys(decision->snapshot, &user, decision->arena, &access_keys, err))
        return false;
    return access_keys->len ? refuse_removal(entity, "access keys", err)
                            : user_remove(decision, &user, err);
}

bool directory_remove(struct decision *decision, struct entity *entity, struct error *err) {
    struct policy_set *set = entity_fields(entity).policies;
    if (set && (set->attached.len || set->inlined.len))
        return refuse_removal(entity, "policies", err);
    if (entity->kind == ENTITY_USER)
        return remove_user(decision, entity, err);
    if (entity->kind == ENTITY_POLICY)
        return entity->policy.other_versions.len ? refuse_removal(entity, "other versions", err)
                                                 : managed_policy_remove(decision, entity, err);
    if (entity->kind == ENTITY_GROUP && entity->group.members)
        return refuse_removal(entity, "members", err);
    if (entity->kind == ENTITY_ROLE)
        txn_delete(decision->txn, last_use_key(decision->arena, LAST_USE_OF_ROLE, entity->name));
    txn_delete(decision->txn, entity_key(decision->arena, entity->kind, entity->name));
    return (!set || policy_set_clear(decision, entity_as_holder(entity), set, err)) &&
           change_count(decision, entity->kind, -1, err);
}
