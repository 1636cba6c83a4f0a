#include "src/iam/users/bucket_policy.h"

#include "src/iam/access/arn.h"
#include "src/iam/access/reused_name.h"
#include "src/iam/users/entity.h"
#include "src/iam/users/policy_cache.h"
#include "src/iam/users/user_rows.h"
#include "src/object/bucket_settings.h"

bool bucket_read_policy(struct snapshot *snapshot, const struct bucket *bucket, struct arena *arena,
                        const struct policy **out, struct error *err) {
    struct naming_document document;
    *out = NULL;
    if (!bucket_read_naming_document(snapshot, bucket, DOCUMENT_POLICY, arena, &document, err))
        return false;
    if (!document.text.ptr)
        return true;
    if (!document.last_serial)
        document.text = arn_ignore_accounts(arena, document.text);
    struct cached_policy *parsed;
    struct error fault;
    if (!policy_cache_parse(document.text, bucket->name, &parsed, &fault))
        return error_set(err, ERR_CORRUPT, "read the policy of %.*s: %s", SLICE_ARGS(bucket->name),
                         fault.cause);
    arena_on_release(arena, (GDestroyNotify)cached_policy_unref, parsed);
    struct policy *policy = arena_new(arena, struct policy, 1);
    *policy = *parsed->policy;
    policy->last_serial = document.last_serial;
    policy->barred = document.barred;
    *out = policy;
    return true;
}

struct edit {
    const struct policy *old;
    const struct policy *new;
    const bool *is_carried;
    GString *barred;
};

static void bar_if_name_is_reused(const struct edit *edit, struct slice name,
                                  const struct user_traits *traits) {
    if (reused_name_applies(edit->old, name, traits) &&
        reused_name_survives_edit(edit->new, edit->is_carried, name, traits))
        codec_put_varint(edit->barred, traits->serial);
}

static void visit_user(const struct user *user, void *edit) {
    bar_if_name_is_reused(edit, user->name, &user->record.traits);
}

/* A role has a reused name only where the old policy spells that out. */
static bool visit_roles(struct decision *decision, const struct edit *edit, struct error *err) {
    for (size_t i = 0; i < edit->old->count; i++) {
        const struct principals *principals = &edit->old->statements[i].principals;
        for (size_t j = 0; j < principals->count; j++) {
            struct slice name = principals->names[j].name;
            struct entity role;
            if (!slice_take_prefix(&name, ROLE_PREFIX))
                continue;
            if (!entity_get(decision->snapshot, ENTITY_ROLE, name, decision->arena, &role, err))
                return false;
            bar_if_name_is_reused(edit, principals->names[j].name,
                                  &(struct user_traits){.serial = role.role.serial});
        }
    }
    return true;
}

bool bucket_set_policy(struct decision *decision, struct bucket *bucket, struct slice text,
                       const struct policy *parsed, struct error *err) {
    struct arena *arena = decision->arena;
    g_autoptr(GString) barred = g_string_new(NULL);
    bool *is_carried = arena_new(arena, bool, parsed->count);
    struct edit edit = {.new = parsed, .is_carried = is_carried, .barred = barred};
    struct slice old_text;
    struct error ignored;
    /* A policy that cannot be read must still be replaceable. */
    bool is_edit = bucket_read_policy(decision->snapshot, bucket, arena, &edit.old, &ignored) &&
                   edit.old &&
                   bucket_read_document(decision->snapshot, bucket, DOCUMENT_POLICY, arena,
                                        &old_text, &ignored) &&
                   policy_compare(old_text, text, is_carried);
    return (!is_edit || (user_list(decision->snapshot, visit_user, &edit, err) &&
                         visit_roles(decision, &edit, err))) &&
           bucket_set_naming_document(decision, bucket, DOCUMENT_POLICY, text,
                                      slice_of_string(barred), err);
}
