#include "src/iam/users/identity_load.h"

#include "keys/schema/name_list.h"
#include "keys/schema/user_id.h"
#include "raft/state/rows.h"
#include "src/iam/access/account.h"
#include "src/iam/users/builtin_policies.h"
#include "src/iam/users/groups.h"
#include "src/iam/users/policy_cache.h"

struct loader {
    struct snapshot *snapshot;
    struct arena *arena;
    struct error *err;
    size_t loaded_bytes;
};

static bool parse_row(struct loader *loader, struct slice key, struct row row,
                      const struct policy **out) {
    loader->loaded_bytes += row.value.len;
    if (loader->loaded_bytes > CALLER_POLICY_BYTES_MAX)
        return error_explain(loader->err, ERR_ACCESS_DENIED,
                             "The caller's policies have over %d MiB together. Detach some.",
                             (int)(CALLER_POLICY_BYTES_MAX / MIB));
    struct cached_policy *parsed;
    if (!policy_cache_parse_row(key, row, &parsed, loader->err))
        return false;
    arena_on_release(loader->arena, (GDestroyNotify)cached_policy_unref, parsed);
    *out = parsed->policy;
    return true;
}

/* For a policy that no row holds. Its text serves as its key in the cache. */
static bool parse_text(struct loader *loader, struct slice text, const struct policy **out) {
    struct slice value = policy_record_encode(loader->arena, &(struct policy_record){.text = text});
    return parse_row(loader, value, (struct row){.value = value}, out);
}

static bool load_policy(struct loader *loader, struct holder holder, struct slice name,
                        const struct policy **out) {
    struct slice builtin = holder.kind == HOLDER_NONE ? builtin_policy_text(name) : NO_SLICE;
    if (builtin.ptr)
        return parse_text(loader, builtin, out);
    AUTO_ARENA scratch = {0};
    struct slice key = policy_row_key(&scratch, holder, name);
    struct row row;
    if (!row_get(loader->snapshot, key, &scratch, &row, loader->err))
        return false;
    return row.value.ptr
               ? parse_row(loader, key, row, out)
               : error_set(loader->err, ERR_NO_SUCH_USER, "no policy %.*s", SLICE_ARGS(name));
}

static GPtrArray *new_list(const struct loader *loader) {
    GPtrArray *list = g_ptr_array_new();
    arena_on_release(loader->arena, (GDestroyNotify)g_ptr_array_unref, list);
    return list;
}

static bool load_named(struct loader *loader, struct holder holder, struct slice names,
                       GPtrArray *out) {
    for (struct slice name; name_list_next(&names, &name);) {
        const struct policy *policy;
        if (!load_policy(loader, holder, name, &policy))
            return false;
        g_ptr_array_add(out, (void *)policy);
    }
    return true;
}

static bool load_set(struct loader *loader, struct holder holder, const struct policy_set *set,
                     GPtrArray *out) {
    return load_named(loader, MANAGED, set->attached, out) &&
           load_named(loader, holder, set->inlined, out);
}

static bool load_policies(struct loader *loader, struct holder holder, const struct policy_set *set,
                          struct slice groups, struct identity *out) {
    AUTO_ARENA scratch = {0};
    GPtrArray *list = new_list(loader);
    if (!load_set(loader, holder, set, list))
        return false;
    for (struct slice name; name_list_next(&groups, &name);) {
        struct group group;
        if (!group_find(loader->snapshot, name, &scratch, &group, loader->err) ||
            !load_set(loader, (struct holder){HOLDER_GROUP, name}, &group.record.policies, list))
            return false;
    }
    out->policies = (const struct policy **)list->pdata;
    out->count = list->len;
    return !set->boundary.len || load_policy(loader, MANAGED, set->boundary, &out->boundary);
}

static bool load_user(struct loader *loader, struct slice name, struct user *user,
                      struct identity *out) {
    return user_find(loader->snapshot, name, loader->arena, user, loader->err) &&
           load_policies(loader, (struct holder){HOLDER_USER, name}, &user->record.policies,
                         user->record.groups, out);
}

static bool load_holder(struct loader *loader, struct slice name, struct identity *out) {
    if (!name.len)
        return true;
    struct account_holder *holder = arena_new(loader->arena, struct account_holder, 1);
    struct user user;
    if (!load_user(loader, name, &user, &holder->identity))
        return false;
    holder->id = user_id_of(loader->arena, &user);
    holder->traits = user.record.traits;
    holder->arn = slice_of(arena_printf(loader->arena, "arn:aws:iam::%.*s:root", SLICE_ARGS(name)));
    holder->tags = user.record.profile.tags;
    out->holder = holder;
    return !user.record.is_disabled || error_code(loader->err, ERR_BAD_ACCESS_KEY);
}

static bool load_principal(struct loader *loader, struct slice name, struct principal *out) {
    struct user user;
    if (!load_user(loader, name, &user, &out->identity))
        return false;
    out->traits = user.record.traits;
    out->profile = user.record.profile;
    return load_holder(loader, user.record.account_holder, &out->identity);
}

/* A row that is missing or does not parse is the store's fault, and not the client's. */
static bool report(const struct error *fault, struct slice name, struct error *err) {
    if (fault->code == ERR_ACCESS_DENIED) {
        *err = *fault;
        return false;
    }
    bool is_damage = fault->code == ERR_NO_SUCH_USER || fault->code == ERR_MALFORMED_POLICY;
    return error_set(err, is_damage ? ERR_CORRUPT : fault->code, "read the policies of %.*s: %s",
                     SLICE_ARGS(name), fault->cause);
}

bool identity_load(struct snapshot *snapshot, struct slice access_key, const struct key_record *key,
                   struct arena *arena, struct principal *out, struct error *err) {
    struct error fault;
    struct loader loader = {snapshot, arena, .err = &fault};
    struct holder holder = {HOLDER_KEY, access_key};
    return ((!key->terms.has_policy ||
             load_policy(&loader, holder, NO_SLICE, &out->identity.key_policy)) &&
            (!key->needs_user_record || load_principal(&loader, key->user, out))) ||
           report(&fault, key->user, err);
}

bool identity_load_role(struct snapshot *snapshot, const struct entity *role, struct arena *arena,
                        struct principal *out, struct error *err) {
    struct error fault;
    struct loader loader = {snapshot, arena, .err = &fault};
    struct slice name = arena_join(arena, SLICE(ROLE_PREFIX), role->name);
    *out = (struct principal){
        .id = user_id_make(arena, name, role->role.serial),
        .traits = {.serial = role->role.serial, .is_member = true},
        .profile = role->role.profile,
    };
    return (load_policies(&loader, entity_as_holder(role), &role->role.policies, NO_SLICE,
                          &out->identity) &&
            load_holder(&loader, role->role.account_holder, &out->identity)) ||
           report(&fault, name, err);
}

bool identity_load_session(struct snapshot *snapshot, const struct session *session,
                           struct arena *arena, struct principal *out, struct error *err) {
    struct loader loader = {snapshot, arena, .err = err};
    out->session = session;
    if (!session->policy.len && !session->policy_names.len)
        return true;
    GPtrArray *list = new_list(&loader);
    const struct policy *own = NULL;
    if (!load_named(&loader, MANAGED, session->policy_names, list) ||
        (session->policy.len && !parse_text(&loader, session->policy, &own)))
        return false;
    if (own)
        g_ptr_array_add(list, (void *)own);
    out->identity.session_policies = (const struct policy **)list->pdata;
    out->identity.session_count = list->len;
    return true;
}
