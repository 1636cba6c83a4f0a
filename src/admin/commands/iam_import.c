/* iam_import.c serves the requests of `talus admin import iam`, each of which stores one entry. */
#include "src/admin/commands/identity_fields.h"
#include "src/admin/handlers.h"
#include "src/iam/import/adoption.h"
#include "src/iam/users/user_names.h"

static bool begin_adoption(const struct admin_call *call, struct adoption *out, struct error *err) {
    *out = (struct adoption){.objects = call->node->objects};
    return call_read_force(call, &out->replaces, err);
}

static bool read_names(const struct admin_call *call, const json_t *list, struct slice *out,
                       struct error *err) {
    enum {
        NAMES_MAX = 256 /* More than any holder can have, so the holder's own limit is reported. */
    };
    *out = NO_SLICE;
    if (!json_is_array(list))
        return error_explain(err, ERR_INVALID_ARGUMENT, "Groups and policies are lists of names.");
    if (json_array_size(list) > NAMES_MAX)
        return error_explain(err, ERR_TOO_MANY_USERS, "It has too many groups or policies.");
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct slice name = slice_of(json_string_value(json_array_get(list, i)));
        if (!user_check_label(name, err))
            return false;
        *out = name_list_set(&call->exchange->request.arena, *out, name, true);
    }
    return true;
}

static bool conclude(const struct admin_call *call, const struct adoption *adoption,
                     const char *kind, const char *name, bool is_done, struct error *err) {
    static const char *const outcomes[] = {[ADOPTION_CREATED] = "created",
                                           [ADOPTION_UNCHANGED] = "unchanged",
                                           [ADOPTION_REPLACED] = "replaced"};
    return call_log(call, is_done, err, "import the %s '%s'", kind, name) &&
           call_reply(call, json_pack("{ss}", "outcome", outcomes[adoption->outcome]));
}

bool admin_import_policy(const struct admin_call *call, struct error *err) {
    struct adoption adoption;
    const char *name;
    const char *document;
    if (!begin_adoption(call, &adoption, err) ||
        !call_unpack(call, err, "{ss ss}", "name", &name, "document", &document))
        return false;
    bool is_done = adopt_policy(&adoption, slice_of(name), slice_of(document), err);
    return conclude(call, &adoption, "policy", name, is_done, err);
}

bool admin_import_group(const struct admin_call *call, struct error *err) {
    struct adoption adoption;
    const char *name;
    json_t *list;
    struct slice policies;
    if (!begin_adoption(call, &adoption, err) ||
        !call_unpack(call, err, "{ss so}", "name", &name, "policies", &list) ||
        !read_names(call, list, &policies, err))
        return false;
    bool is_done = adopt_group(&adoption, slice_of(name), policies, err);
    return conclude(call, &adoption, "group", name, is_done, err);
}

bool admin_import_user(const struct admin_call *call, struct error *err) {
    struct adoption adoption;
    const char *name;
    const char *secret = NULL;
    int is_enabled;
    json_t *groups;
    json_t *policies;
    if (!begin_adoption(call, &adoption, err) ||
        !call_unpack(call, err, "{ss s?s sb so so}", "name", &name, "secret_key", &secret,
                     "enabled", &is_enabled, "groups", &groups, "policies", &policies))
        return false;
    struct foreign_user user = {slice_of(name), slice_of(secret), .is_disabled = !is_enabled};
    bool is_done = read_names(call, groups, &user.groups, err) &&
                   read_names(call, policies, &user.policies, err) &&
                   (!secret || fields_require_not_root(call, user.name, err)) &&
                   adopt_user(&adoption, &user, err);
    return conclude(call, &adoption, "user", name, is_done, err);
}

bool admin_import_key(const struct admin_call *call, struct error *err) {
    struct adoption adoption;
    const char *name;
    const char *user;
    const char *secret;
    int is_enabled;
    const char *description = NULL;
    const char *expires = NULL;
    const char *document = NULL;
    if (!begin_adoption(call, &adoption, err) ||
        !call_unpack(call, err, "{ss ss ss sb s?s s?s s?s}", "name", &name, "user", &user,
                     "secret_key", &secret, "enabled", &is_enabled, "description", &description,
                     "expires", &expires, "document", &document))
        return false;
    struct added_key key = {slice_of(user),
                            {slice_of(name), slice_of(secret)},
                            {.is_disabled = !is_enabled, .description = slice_of(description)},
                            {.updated_ms = call->node->objects->wall_ms(),
                             .dialect = DIALECT_MINIO_KEY,
                             .text = slice_of(document)}};
    bool is_done = fields_read_expiry(expires, &key.terms.expires_ms, err) &&
                   fields_require_not_root(call, key.pair.access_key, err) &&
                   adopt_key(&adoption, &key, err);
    return conclude(call, &adoption, "key", name, is_done, err);
}
