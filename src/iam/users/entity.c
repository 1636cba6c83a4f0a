#include "src/iam/users/entity.h"

#include <inttypes.h>

#include "raft/state/rows.h"
#include "src/iam/access/account.h"
#include "src/iam/users/builtin_policies.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/user_accounts.h"

enum {
    ROLES_MAX = 10000,
    PROVIDERS_MAX = 100,
};

const struct entity_type entity_types[ENTITY_KINDS] = {
    [ENTITY_USER] = {"user", "users", "user", "AIDA", FAMILY_USER, HOLDER_USER, USERS_MAX},
    [ENTITY_GROUP] = {"group", "groups", "group", "AGPA", FAMILY_GROUP, HOLDER_GROUP, GROUPS_MAX},
    [ENTITY_ROLE] = {"role", "roles", "role", "AROA", FAMILY_ROLE, HOLDER_ROLE, ROLES_MAX},
    [ENTITY_POLICY] = {"policy", "managed policies", "policy", "ANPA", FAMILY_POLICY, HOLDER_NONE,
                       MANAGED_POLICIES_MAX},
    [ENTITY_PROVIDER] = {"OpenID provider", "OpenID providers", "oidc-provider", "",
                         FAMILY_PROVIDER, HOLDER_NONE, PROVIDERS_MAX},
};

struct entity_fields entity_fields(struct entity *entity) {
    switch (entity->kind) {
    case ENTITY_USER:
        return (struct entity_fields){&entity->user.traits.serial, &entity->user.created_ms,
                                      &entity->user.profile, &entity->user.policies};
    case ENTITY_GROUP:
        return (struct entity_fields){&entity->group.serial, &entity->group.created_ms,
                                      &entity->group.profile, &entity->group.policies};
    case ENTITY_ROLE:
        return (struct entity_fields){&entity->role.serial, &entity->role.created_ms,
                                      &entity->role.profile, &entity->role.policies};
    case ENTITY_POLICY:
        return (struct entity_fields){&entity->policy.serial, &entity->policy.created_ms,
                                      &entity->policy.profile, NULL};
    default:
        return (struct entity_fields){&entity->provider.serial, &entity->provider.created_ms,
                                      &entity->provider.profile, NULL};
    }
}

struct holder entity_as_holder(const struct entity *entity) {
    return (struct holder){entity_types[entity->kind].holder_kind, entity->name};
}

struct slice entity_key(struct arena *arena, enum entity_kind kind, struct slice name) {
    return kind == ENTITY_POLICY
               ? policy_row_key(arena, MANAGED, name)
               : key_of(arena, entity_types[kind].family, scope_name(arena, name));
}

struct slice entity_arn(struct arena *arena, enum entity_kind kind, struct slice name,
                        struct slice path) {
    struct slice local = account_local_name(name);
    struct slice account = kind == ENTITY_POLICY && slice_take_prefix(&name, BUILTIN_PREFIX)
                               ? SLICE("aws")
                               : account_of_name(name);
    if (slice_is(account, "aws"))
        local = name;
    if (!path.len)
        path = SLICE("/");
    return slice_of(arena_printf(arena, "arn:aws:iam::%.*s:%s%.*s%.*s", SLICE_ARGS(account),
                                 entity_types[kind].arn_type, SLICE_ARGS(path), SLICE_ARGS(local)));
}

struct slice entity_own_arn(struct arena *arena, struct entity *entity) {
    return entity_arn(arena, entity->kind, entity->name, entity_fields(entity).profile->path);
}

struct slice entity_unique_id(struct arena *arena, enum entity_kind kind, uint64_t serial,
                              const struct profile *profile) {
    return slice_of(arena_printf(arena, "%s%017" PRIX64, entity_types[kind].id_prefix,
                                 profile->first_serial ? profile->first_serial : serial));
}

static bool decode(enum entity_kind kind, struct slice name, struct slice value, struct entity *out,
                   struct error *err) {
    memset(out, 0, sizeof *out);
    out->kind = kind;
    out->name = name;
    if (kind == ENTITY_POLICY) {
        bool is_read = policy_decode_row(MANAGED, name, value, &out->policy, err);
        out->exists = out->policy.text.ptr != NULL;
        return is_read;
    }
    out->exists = value.ptr != NULL;
    if (!out->exists)
        return true;
    switch (kind) {
    case ENTITY_USER:
        return user_record_decode(value, &out->user, err);
    case ENTITY_GROUP:
        return group_record_decode(value, &out->group, err);
    case ENTITY_ROLE:
        return role_record_decode(value, &out->role, err);
    default:
        return provider_record_decode(value, &out->provider, err);
    }
}

bool entity_get(struct snapshot *snapshot, enum entity_kind kind, struct slice name,
                struct arena *arena, struct entity *out, struct error *err) {
    struct row row;
    return row_get(snapshot, entity_key(arena, kind, name), arena, &row, err) &&
           decode(kind, name, row.value, out, err);
}

bool entity_read(struct decision *decision, enum entity_kind kind, struct slice name,
                 struct entity *out, struct error *err) {
    struct row row;
    return decision_read(decision, entity_key(decision->arena, kind, name), &row, err) &&
           decode(kind, name, row.value, out, err);
}

bool entity_require(const struct entity *entity, struct error *err) {
    struct slice name = account_local_name(entity->name);
    return entity->exists || error_explain(err, ERR_NO_SUCH_USER, "There is no %s '%.*s'.",
                                           entity_types[entity->kind].noun, SLICE_ARGS(name));
}

static struct slice encode(struct arena *arena, const struct entity *entity) {
    switch (entity->kind) {
    case ENTITY_GROUP:
        return group_record_encode(arena, &entity->group);
    case ENTITY_ROLE:
        return role_record_encode(arena, &entity->role);
    case ENTITY_POLICY:
        return policy_record_encode(arena, &entity->policy);
    default:
        return provider_record_encode(arena, &entity->provider);
    }
}

bool entity_write(struct decision *decision, const struct entity *entity, struct error *err) {
    if (entity->kind == ENTITY_USER)
        return user_write_with_keys(decision, &(struct user){entity->name, entity->user}, err);
    txn_set(decision->txn, entity_key(decision->arena, entity->kind, entity->name),
            encode(decision->arena, entity));
    return true;
}

/* Returns an absent slice for the row that counts the family. */
static struct slice name_in_key(struct arena *arena, enum entity_kind kind, struct slice key) {
    struct slice scope = key_scope(entity_types[kind].family, key);
    if (!scope.len)
        return NO_SLICE;
    return arena_copy(arena, kind == ENTITY_POLICY ? scope_rest(arena, scope, SCOPE_NAME)
                                                   : scope_parse(arena, scope).bucket);
}

bool entity_list(struct snapshot *snapshot, enum entity_kind kind, struct slice account,
                 struct arena *arena, GArray **out, struct error *err) {
    *out = g_array_new(FALSE, FALSE, sizeof(struct slice));
    arena_on_release(arena, (GDestroyNotify)g_array_unref, *out);
    /* Every name of another account than root's starts with this, and has no byte to escape. */
    struct slice start = account.ptr ? account_qualify(arena, account, SLICE("")) : NO_SLICE;
    enum family family = entity_types[kind].family;
    if (kind == ENTITY_POLICY)
        start = key_scope(family, policy_row_key(arena, MANAGED, start));
    g_autoptr(scan_t) scan = rows_scan(snapshot, arena, family, start);
    struct row row;
    for (struct slice key; row_next(scan, &key, &row);) {
        struct slice name = name_in_key(arena, kind, key);
        if (name.ptr && !(kind == ENTITY_POLICY && policy_is_builtin(name)) &&
            (!account.ptr || slice_equal(account_of_name(name), account)))
            g_array_append_val(*out, name);
    }
    return scan_status(scan, err);
}
