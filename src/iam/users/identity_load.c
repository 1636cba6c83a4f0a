#include "src/iam/users/identity_load.h"

#include "src/iam/users/groups.h"
#include "src/iam/users/policy_cache.h"

struct loader {
    struct snapshot *snapshot;
    struct arena *arena;
    GPtrArray *policies;
    struct error *err;
};

static bool load_policy(const struct loader *loader, struct holder holder, struct slice name,
                        const struct policy **out) {
    AUTO_ARENA scratch = {0};
    struct slice key = policy_row_key(&scratch, holder, name);
    struct row row;
    struct cached_policy *parsed;
    if (!row_get(loader->snapshot, key, &scratch, &row, loader->err) ||
        !policy_cache_parse_row(key, row, &parsed, loader->err))
        return false;
    arena_on_release(loader->arena, (GDestroyNotify)cached_policy_unref, parsed);
    *out = parsed->policy;
    return true;
}

static bool load_named(const struct loader *loader, struct holder holder, struct slice names) {
    for (struct slice name; name_list_next(&names, &name);) {
        const struct policy *policy;
        if (!load_policy(loader, holder, name, &policy))
            return false;
        g_ptr_array_add(loader->policies, (void *)policy);
    }
    return true;
}

static bool load_set(const struct loader *loader, struct holder holder,
                     const struct policy_set *set) {
    return load_named(loader, MANAGED, set->attached) && load_named(loader, holder, set->inlined);
}

static bool load_user(struct loader *loader, struct slice name, struct identity *out) {
    AUTO_ARENA scratch = {0};
    struct user user;
    loader->policies = g_ptr_array_new();
    arena_on_release(loader->arena, (GDestroyNotify)g_ptr_array_unref, loader->policies);
    if (!user_find(loader->snapshot, name, &scratch, &user, loader->err) ||
        !load_set(loader, (struct holder){HOLDER_USER, name}, &user.record.policies))
        return false;
    for (struct slice group_name; name_list_next(&user.record.groups, &group_name);) {
        struct group group;
        if (!group_find(loader->snapshot, group_name, &scratch, &group, loader->err) ||
            !load_set(loader, (struct holder){HOLDER_GROUP, group_name}, &group.record.policies))
            return false;
    }
    out->policies = (const struct policy **)loader->policies->pdata;
    out->count = loader->policies->len;
    return true;
}

bool identity_load(struct snapshot *snapshot, struct slice access_key, const struct key_record *key,
                   struct arena *arena, struct identity *out, struct error *err) {
    struct error fault;
    struct loader loader = {snapshot, arena, .err = &fault};
    struct holder holder = {HOLDER_KEY, access_key};
    *out = (struct identity){0};
    if ((!key->terms.has_policy || load_policy(&loader, holder, NO_SLICE, &out->key_policy)) &&
        (!key->user_has_policies || load_user(&loader, key->user, out)))
        return true;
    /* A row that is missing or does not parse is the store's fault, and not the client's. */
    bool is_damage = fault.code == ERR_NO_SUCH_USER || fault.code == ERR_MALFORMED_POLICY;
    return error_set(err, is_damage ? ERR_CORRUPT : fault.code, "read the policies of %.*s: %s",
                     SLICE_ARGS(key->user), fault.cause);
}
