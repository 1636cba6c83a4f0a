#include "s3api/iam/call.h"

#include "keys/schema/user_id.h"
#include "src/iam/access/call_access.h"
#include "src/iam/users/builtin_policies.h"

enum {
    PATH_BYTES_MAX = 512,
    DESCRIPTION_CHARACTERS_MAX = 1000,
};

/* It leaves out the ARN, whose path and spelling would show that the entity exists, or whose key
 * the caller has asked about. */
static bool refuse(const char *action, enum access_decision decision, enum policy_kind kind,
                   struct error *err) {
    const char *policy = policy_kind_name(kind);
    if (decision == ACCESS_TOO_COSTLY)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Matching %s to this call takes over %d steps.", policy,
                             MATCH_STEPS_MAX);
    if (decision == ACCESS_EXPLICIT_DENY)
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied by %s: %s on this resource.",
                             policy, action);
    return error_explain(err, ERR_ACCESS_DENIED, "Access denied: %s %s on this resource.",
                         policy_kind_lack(kind), action);
}

bool call_authorize(struct call *call, const char *action, struct slice arn,
                    const struct policy *trust, struct error *err) {
    const struct principal *principal = &call->request->caller.principal;
    if (!action)
        action = call->operation->action ? call->operation->action : call->operation->name;
    struct call_request request = {
        action,         arn,   principal->id,   principal->traits,           principal->identity,
        &call->context, trust, MATCH_STEPS_MAX, principal->has_expiring_key, call->is_self_service};
    enum policy_kind kind;
    enum access_decision decision = call_access_decide(&request, &kind);
    return decision == ACCESS_ALLOW || refuse(action, decision, kind, err);
}

bool call_authorize_on(struct call *call, const char *action, struct entity *entity,
                       struct error *err) {
    struct entity_fields fields = entity_fields(entity);
    struct slice *values = call->context.values;
    values[CONTEXT_RESOURCE_TAG] = fields.profile->tags;
    struct entity boundary;
    if (!values[CONTEXT_BOUNDARY].ptr && fields.policies && fields.policies->boundary.len) {
        if (!entity_read(call->decision, ENTITY_POLICY, fields.policies->boundary, &boundary, err))
            return false;
        values[CONTEXT_BOUNDARY] = entity_own_arn(call->arena, &boundary);
    }
    return call_authorize(call, action, entity_own_arn(call->arena, entity), NULL, err);
}

bool call_find_arn(struct call *call, enum entity_kind kind, struct slice text, struct entity *out,
                   struct error *err) {
    struct iam_arn arn;
    if (!arn_parse(text, &arn) || !slice_is(arn.type, entity_types[kind].arn_type) || !arn.rest.len)
        return error_explain(err, ERR_VALIDATION, "This is not the ARN of a%s %s: '%.*s'",
                             kind == ENTITY_PROVIDER ? "n" : "", entity_types[kind].noun,
                             SLICE_ARGS(text));
    if (kind == ENTITY_POLICY && slice_is(arn.account, "aws"))
        return entity_read(call->decision, kind,
                           arena_join(call->arena, SLICE(BUILTIN_PREFIX), arn.name), out, err);
    if (!slice_equal(account_meant_by(arn.account), call->account.id))
        return error_explain(err, ERR_ACCESS_DENIED, "Access denied: %.*s is in another account.",
                             SLICE_ARGS(text));
    return directory_find(call->decision, call->account.id, kind,
                          kind == ENTITY_PROVIDER ? arn.rest : arn.name, out, err);
}

bool call_find(struct call *call, enum entity_kind kind, struct entity *out, struct error *err) {
    static const char *const names[ENTITY_KINDS] = {"UserName", "GroupName", "RoleName",
                                                    "PolicyArn", "OpenIDConnectProviderArn"};
    struct slice name;
    if (!parameter_require(&call->parameters, names[kind], &name, err))
        return false;
    return kind >= ENTITY_POLICY
               ? call_find_arn(call, kind, name, out, err)
               : directory_find(call->decision, call->account.id, kind, name, out, err);
}

bool call_open(struct call *call, struct entity *out, struct error *err) {
    if (!call_find(call, call->operation->kind, out, err) ||
        !call_authorize_on(call, NULL, out, err) || !entity_require(out, err))
        return false;
    bool is_builtin = out->kind == ENTITY_POLICY && policy_is_builtin(out->name);
    return !is_builtin || call->operation->effect == READS ||
           error_explain(err, ERR_ACCESS_DENIED, "A built-in policy cannot be changed.");
}

bool call_open_user_or_self(struct call *call, struct entity *out, struct error *err) {
    const struct principal *principal = &call->request->caller.principal;
    if (parameter(&call->parameters, "UserName").ptr)
        return call_open(call, out, err);
    if (principal_is_role(principal))
        return error_explain(err, ERR_VALIDATION, "A role's session must give a UserName.");
    if (slice_is(principal->id, ROOT_USER))
        return error_explain(err, ERR_VALIDATION,
                             "Root's keys are a node's settings. Give a UserName.");
    if (!entity_read(call->decision, ENTITY_USER, user_id_name(principal->id), out, err))
        return false;
    /* The caller may have been deleted since it was authenticated, and its name given out anew. */
    if (!out->exists || out->user.traits.serial != principal->traits.serial)
        return error_code(err, ERR_BAD_ACCESS_KEY);
    return principal->traits.account
               ? call_authorize(call, NULL, principal_arn(principal, call->arena), NULL, err)
               : call_authorize_on(call, NULL, out, err);
}

bool call_read_path(const struct call *call, const char *name, struct slice *out,
                    struct error *err) {
    struct slice path = parameter(&call->parameters, name);
    if (!path.ptr)
        return true;
    bool is_valid = path.len && path.len <= PATH_BYTES_MAX && path.ptr[0] == '/' &&
                    path.ptr[path.len - 1] == '/';
    for (size_t i = 0; i < path.len; i++)
        is_valid = is_valid && g_ascii_isgraph(path.ptr[i]);
    *out = path.len == 1 ? NO_SLICE : path;
    return is_valid || error_explain(err, ERR_VALIDATION,
                                     "A path starts and ends with /, and has at most %d printable "
                                     "ASCII characters.",
                                     PATH_BYTES_MAX);
}

bool call_read_description(const struct call *call, struct slice *out, struct error *err) {
    struct slice text = parameter(&call->parameters, "Description");
    if (!text.ptr)
        return true;
    *out = text;
    return g_utf8_strlen(text.ptr, -1) <= DESCRIPTION_CHARACTERS_MAX ||
           error_explain(err, ERR_VALIDATION, "A description has at most %d characters.",
                         DESCRIPTION_CHARACTERS_MAX);
}
