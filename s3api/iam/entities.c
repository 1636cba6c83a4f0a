/* entities.c holds the handlers that create, get, update, delete and list users, groups, roles and
 * managed policies. The operation's row says which kind it is about. */
#include "keys/schema/name_list.h"
#include "s3api/iam/describe.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/page.h"
#include "s3api/iam/tags.h"
#include "s3api/xml/xml_write.h"
#include "src/iam/entities/rename.h"
#include "src/iam/entities/trust.h"
#include "src/iam/users/added_keys.h"
#include "src/iam/users/builtin_policies.h"
#include "src/iam/users/user_names.h"

enum {
    ROLE_SECONDS_LEAST = 3600,
    ROLE_SECONDS_MOST = 12 * 3600,
};

static const struct {
    const char *name;
    const char *new_name;
    const char *list;
    size_t name_max;
} terms[ENTITY_KINDS] = {
    [ENTITY_USER] = {"UserName", "NewUserName", "Users", USER_NAME_MAX},
    [ENTITY_GROUP] = {"GroupName", "NewGroupName", "Groups", LABEL_BYTES_MAX},
    [ENTITY_ROLE] = {"RoleName", NULL, "Roles", USER_NAME_MAX},
    [ENTITY_POLICY] = {"PolicyName", NULL, "Policies", LABEL_BYTES_MAX},
};

static bool read_new_name(struct call *call, const char *parameter, struct slice *out,
                          struct error *err) {
    enum entity_kind kind = call->operation->kind;
    struct slice name;
    if (!parameter_require(&call->parameters, parameter, &name, err) ||
        !(kind == ENTITY_USER ? user_check_iam_user_name(name, err)
                              : user_check_iam_name(name, terms[kind].name_max, err)))
        return false;
    *out = account_qualify(call->arena, call->account.id, name);
    return true;
}

static bool read_session_limit(struct call *call, struct role_record *role, struct error *err) {
    return parameter_number(&call->parameters, "MaxSessionDuration", ROLE_SECONDS_LEAST,
                            ROLE_SECONDS_MOST, &role->session_seconds_max, err);
}

static bool read_trust(struct call *call, const char *parameter, struct entity *role,
                       struct error *err) {
    struct slice text;
    return parameter_require(&call->parameters, parameter, &text, err) &&
           trust_set(call->decision, role, text, err);
}

static bool read_document(struct call *call, struct policy_record *policy, struct error *err) {
    const struct policy *parsed;
    policy->updated_ms = policy->created_ms;
    return parameter_require(&call->parameters, "PolicyDocument", &policy->text, err) &&
           policy_record_parse(policy, call->arena, &parsed, err);
}

static bool read_own_fields(struct call *call, struct entity *entity, struct error *err) {
    if (entity->kind == ENTITY_POLICY)
        return read_document(call, &entity->policy, err);
    if (entity->kind != ENTITY_ROLE)
        return true;
    entity->role.session_seconds_max = ROLE_SECONDS_LEAST;
    return read_session_limit(call, &entity->role, err) &&
           read_trust(call, "AssumeRolePolicyDocument", entity, err);
}

/* out->name is absent if the call asks for no boundary. */
static bool find_boundary(struct call *call, struct entity *out, struct error *err) {
    struct slice arn = parameter(&call->parameters, "PermissionsBoundary");
    *out = (struct entity){0};
    if (!arn.len)
        return true;
    if (!call_find_arn(call, ENTITY_POLICY, arn, out, err))
        return false;
    call->context.values[CONTEXT_BOUNDARY] = entity_own_arn(call->arena, out);
    return true;
}

bool iam_create(struct call *call, struct error *err) {
    struct entity entity;
    struct entity boundary;
    memset(&entity, 0, sizeof entity);
    entity.kind = call->operation->kind;
    struct entity_fields fields = entity_fields(&entity);
    if (!read_new_name(call, terms[entity.kind].name, &entity.name, err) ||
        !call_read_path(call, "Path", &fields.profile->path, err) ||
        !call_read_description(call, &fields.profile->description, err) ||
        !find_boundary(call, &boundary, err) || !iam_tags_authorize_creation(call, &entity, err) ||
        !directory_enrol(call->decision, call->request->objects, call->account, &entity, err) ||
        !read_own_fields(call, &entity, err))
        return false;
    if (boundary.name.ptr &&
        !policy_set_replace_boundary(call->decision, fields.policies, boundary.name, err))
        return false;
    return entity_write(call->decision, &entity, err) && describe_whole(call, &entity, err);
}

bool iam_get(struct call *call, struct error *err) {
    struct entity entity;
    return call_open(call, &entity, err) && describe_whole(call, &entity, err);
}

bool iam_get_user(struct call *call, struct error *err) {
    const struct principal *principal = &call->request->caller.principal;
    bool is_top = principal->traits.account || slice_is(principal->id, ROOT_USER);
    struct entity user;
    if (!is_top || parameter(&call->parameters, "UserName").ptr)
        return call_open_user_or_self(call, &user, err) && describe_whole(call, &user, err);
    struct slice arn = principal_arn(principal, call->arena);
    if (!call_authorize(call, NULL, arn, NULL, err) ||
        !entity_read(call->decision, ENTITY_USER, call->request->caller.user, &user, err))
        return false;
    xml_open(call->out, "User");
    xml_text(call->out, "Path", "/");
    xml_slice(call->out, "UserName", user.name);
    xml_slice(call->out, "UserId", call->account.id);
    xml_slice(call->out, "Arn", arn);
    xml_date(call->out, "CreateDate", user.user.created_ms);
    xml_close(call->out, "User");
    return true;
}

/* As at AWS, the caller needs the right on the entity both as it is and as it will be. */
bool iam_move(struct call *call, struct error *err) {
    struct entity entity;
    if (!call_open(call, &entity, err))
        return false;
    const char *new_name = terms[entity.kind].new_name;
    struct profile *profile = entity_fields(&entity).profile;
    struct slice name = entity.name;
    if (!call_read_path(call, "NewPath", &profile->path, err) ||
        (parameter(&call->parameters, new_name).ptr &&
         !read_new_name(call, new_name, &name, err)) ||
        !call_authorize(call, NULL, entity_arn(call->arena, entity.kind, name, profile->path), NULL,
                        err))
        return false;
    return slice_equal(name, entity.name) ? entity_write(call->decision, &entity, err)
                                          : entity_rename(call->decision, &entity, name, err);
}

bool iam_update_role(struct call *call, struct error *err) {
    struct entity role;
    return call_open(call, &role, err) &&
           call_read_description(call, &role.role.profile.description, err) &&
           read_session_limit(call, &role.role, err) && entity_write(call->decision, &role, err) &&
           describe_whole(call, &role, err);
}

bool iam_update_trust(struct call *call, struct error *err) {
    struct entity role;
    return call_open(call, &role, err) && read_trust(call, "PolicyDocument", &role, err) &&
           entity_write(call->decision, &role, err);
}

bool iam_delete(struct call *call, struct error *err) {
    struct entity entity;
    return call_open(call, &entity, err) && directory_remove(call->decision, &entity, err);
}

static bool is_in_use(const struct call *call, const struct policy_record *policy) {
    struct slice usage = parameter(&call->parameters, "PolicyUsageFilter");
    return (policy->attachments && !slice_is(usage, "PermissionsBoundary")) ||
           (policy->boundaries && !slice_is(usage, "PermissionsPolicy"));
}

static bool is_listed(struct call *call, struct slice name, const void *only_attached, bool *out,
                      struct error *err) {
    AUTO_ARENA scratch = {0};
    struct entity entity;
    struct snapshot *snapshot = call->decision->snapshot;
    if (!entity_get(snapshot, call->operation->kind, name, &scratch, &entity, err) ||
        !directory_localize(snapshot, call->account, &entity, err))
        return false;
    *out = page_has_path(call, entity_fields(&entity).profile->path) &&
           (!*(const bool *)only_attached || is_in_use(call, &entity.policy));
    return true;
}

static bool apply_scope(struct call *call, GArray *names, struct error *err) {
    struct slice scope = parameter(&call->parameters, "Scope");
    if (slice_is(scope, "Local"))
        return true;
    if (slice_is(scope, "AWS"))
        g_array_set_size(names, 0);
    else if (scope.ptr && !slice_is(scope, "All"))
        return error_explain(err, ERR_VALIDATION, "Scope is All, AWS or Local.");
    for (const struct builtin_policy *policy = builtin_policies; policy->name; policy++) {
        struct slice name = slice_of(policy->name);
        g_array_append_val(names, name);
    }
    return true;
}

bool iam_list(struct call *call, struct error *err) {
    enum entity_kind kind = call->operation->kind;
    struct slice prefix = parameter(&call->parameters, "PathPrefix");
    struct slice arn = entity_arn(
        call->arena, kind, account_qualify(call->arena, call->account.id, SLICE("")), prefix);
    GArray *names;
    struct page page;
    bool only_attached = false;
    return call_authorize(call, NULL, kind == ENTITY_POLICY ? SLICE("*") : arn, NULL, err) &&
           parameter_bool(&call->parameters, "OnlyAttached", &only_attached, err) &&
           entity_list(call->decision->snapshot, kind, call->account.id, call->arena, &names,
                       err) &&
           (kind != ENTITY_POLICY || apply_scope(call, names, err)) &&
           page_pick(call, names, is_listed, &only_attached, &page, err) &&
           page_write(call, terms[kind].list, &page, describe_listed, &kind, err);
}

static void write_entry(GString *out, const char *key, const char *suffix, uint64_t value) {
    g_autofree char *name = g_strconcat(key, suffix, NULL);
    xml_open(out, "entry");
    xml_text(out, "key", name);
    xml_number(out, "value", value);
    xml_close(out, "entry");
}

bool iam_get_summary(struct call *call, struct error *err) {
    if (!call_authorize(call, NULL, SLICE("*"), NULL, err))
        return false;
    xml_open(call->out, "SummaryMap");
    for (enum entity_kind kind = 0; kind < ENTITY_KINDS; kind++) {
        const char *key = kind == ENTITY_PROVIDER ? "Providers" : terms[kind].list;
        GArray *names;
        if (!entity_list(call->decision->snapshot, kind, call->account.id, call->arena, &names,
                         err))
            return false;
        write_entry(call->out, key, "", names->len);
        write_entry(call->out, key, "Quota", directory_limit(call->account, kind));
    }
    write_entry(call->out, "AccessKeysPerUser", "Quota", ADDED_KEYS_MAX);
    write_entry(call->out, "AttachedPoliciesPerUser", "Quota", ATTACHED_POLICIES_MAX);
    xml_close(call->out, "SummaryMap");
    return true;
}

/* Terraform clears these before it deletes a user or a role. Talus has none of them. */
bool iam_list_nothing(struct call *call, struct error *err) {
    static const struct {
        const char *operation;
        const char *list;
    } lists[] = {
        {"iam:ListInstanceProfilesForRole", "InstanceProfiles"},
        {"iam:ListMFADevices", "MFADevices"},
        {"iam:ListServiceSpecificCredentials", "ServiceSpecificCredentials"},
        {"iam:ListSigningCertificates", "Certificates"},
        {"iam:ListSSHPublicKeys", "SSHPublicKeys"},
        {"iam:ListVirtualMFADevices", "VirtualMFADevices"},
    };
    struct entity entity;
    bool has_subject = !g_str_equal(call->operation->name, "iam:ListVirtualMFADevices");
    if (has_subject ? !call_open(call, &entity, err)
                    : !call_authorize(call, NULL, SLICE("*"), NULL, err))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (g_str_equal(call->operation->name, lists[i].operation))
            xml_text(call->out, lists[i].list, "");
    xml_bool(call->out, "IsTruncated", false);
    return true;
}

bool iam_no_login_profile(struct call *call, struct error *err) {
    struct entity user;
    return call_open(call, &user, err) &&
           error_explain(err, ERR_NO_SUCH_USER, "A user of Talus has no login profile.");
}
