/* sts.c holds the handlers of STS. None of them writes to the metadata. */
#include "keys/schema/name_list.h"
#include "s3api/core/service.h"
#include "s3api/iam/handlers.h"
#include "s3api/iam/tags.h"
#include "s3api/iam/web_claims.h"
#include "s3api/xml/xml_write.h"
#include "src/base/log.h"
#include "src/iam/access/policy_json.h"
#include "src/iam/entities/providers.h"
#include "src/iam/entities/trust.h"
#include "src/iam/oidc/provider_url.h"
#include "src/iam/sessions/session.h"
#include "src/iam/users/builtin_policies.h"
#include "src/iam/users/user_names.h"

enum {
    SECONDS_LEAST = 900,
    HOUR_SECONDS = 3600,
    USER_SECONDS_DEFAULT = 12 * HOUR_SECONDS,
    USER_SECONDS_MOST = 36 * HOUR_SECONDS,
    CONSOLE_SECONDS_MOST = 7 * 24 * HOUR_SECONDS,
    SESSION_NAME_MAX = 64,
    SESSION_POLICY_BYTES_MAX = 2048,
    SESSION_POLICIES_MAX = 10,
};

static const struct principal *caller_of(const struct call *call) {
    return &call->request->caller.principal;
}

static struct snapshot *snapshot_of(const struct call *call) {
    return call->request->view.snapshot;
}

bool sts_get_caller_identity(struct call *call, struct error *err G_GNUC_UNUSED) {
    xml_slice(call->out, "Arn", principal_arn(caller_of(call), call->arena));
    xml_slice(call->out, "UserId", principal_unique_id(caller_of(call), call->arena));
    xml_slice(call->out, "Account", call->account.id);
    return true;
}

static bool read_own_policy(struct call *call, struct session *session, struct error *err) {
    struct slice text = parameter(&call->parameters, "Policy");
    const struct policy *parsed;
    if (!text.ptr)
        return true;
    if (!policy_parse_identity(text, call->arena, &parsed, err))
        return false;
    json_auto_t *document = policy_json_load(text, NULL);
    g_autofree char *compact = json_dumps(document, JSON_COMPACT);
    session->policy = arena_copy(call->arena, slice_of(compact));
    return session->policy.len <= SESSION_POLICY_BYTES_MAX ||
           error_explain(err, ERR_SESSION_TOO_LARGE,
                         "A session's policy has at most %d bytes without its white space.",
                         SESSION_POLICY_BYTES_MAX);
}

static bool add_managed_policy(struct call *call, struct slice account, struct slice text,
                               struct session *session, struct error *err) {
    struct iam_arn arn;
    struct entity policy = {0};
    if (arn_parse(text, &arn) && slice_is(arn.type, "policy")) {
        bool is_builtin = slice_is(arn.account, "aws");
        struct slice name = is_builtin ? arena_join(call->arena, SLICE(BUILTIN_PREFIX), arn.name)
                                       : arn_stored_name(call->arena, &arn);
        if ((is_builtin || slice_equal(account_of_name(name), account)) &&
            !entity_get(snapshot_of(call), ENTITY_POLICY, name, call->arena, &policy, err))
            return false;
    }
    if (!policy.exists)
        return error_explain(err, ERR_MALFORMED_POLICY, "The account has no policy '%.*s'.",
                             SLICE_ARGS(text));
    session->policy_names = name_list_set(call->arena, session->policy_names, policy.name, true);
    return true;
}

static bool read_policies(struct call *call, struct slice account, struct session *session,
                          struct error *err) {
    unsigned count;
    if (!read_own_policy(call, session, err) ||
        !parameter_count(&call->parameters, "PolicyArns", "arn", SESSION_POLICIES_MAX, &count, err))
        return false;
    for (unsigned i = 1; i <= count; i++)
        if (!add_managed_policy(call, account,
                                parameter_member(&call->parameters, "PolicyArns", i, "arn"),
                                session, err))
            return false;
    return true;
}

/* A session that begins with another's keys depends on what that one does. */
static void copy_source(const struct call *call, struct session *out) {
    const struct session *earlier = caller_of(call)->session;
    out->source_key = earlier ? earlier->source_key : call->request->caller.access_key;
    out->source_user = earlier ? earlier->source_user : caller_of(call)->id;
    if (!earlier)
        return;
    out->provider = earlier->provider;
    out->provider_serial = earlier->provider_serial;
    out->claims = earlier->claims;
}

/* The SDKs renew a session before the time that it states, so that time must be its true end. */
static bool end_with_key(struct call *call, struct session *session, struct error *err) {
    struct key_record key;
    if (!session->source_key.len || slice_is(session->source_user, ROOT_USER))
        return true;
    if (!user_find_key_record(snapshot_of(call), session->source_key, call->arena, &key, err))
        return false;
    if (key.terms.expires_ms)
        session->expires_ms = MIN(session->expires_ms, key.terms.expires_ms);
    return true;
}

static bool issue(struct call *call, struct session *session, uint64_t seconds, struct error *err) {
    struct request *request = call->request;
    struct temporary_keys keys;
    session->issued_ms = request->objects->wall_ms();
    session->expires_ms = (session->issued_ms / SECOND_MS + seconds) * SECOND_MS;
    if (!end_with_key(call, session, err) ||
        !session_issue(request->objects, session, call->source_secret, call->arena, &keys, err))
        return false;
    struct slice origin =
        principal_session_text(&(struct principal){.session = session}, call->arena);
    log_request_info(request->exchange->id, "sts: the key %s%s%.*s is for %.*s, from %s",
                     keys.pair.access_key.ptr, session->role.len ? " of the role " : "",
                     SLICE_ARGS(session->role), SLICE_ARGS(origin),
                     exchange_client_address(request->exchange));
    xml_open(call->out, "Credentials");
    xml_slice(call->out, "AccessKeyId", keys.pair.access_key);
    xml_slice(call->out, "SecretAccessKey", keys.pair.secret);
    xml_slice(call->out, "SessionToken", keys.token);
    xml_date(call->out, "Expiration", session->expires_ms);
    xml_close(call->out, "Credentials");
    return true;
}

/* The session has its user's rights, so it needs no permission. */
static bool issue_for_user(struct call *call, uint64_t seconds, struct error *err) {
    const struct principal *caller = caller_of(call);
    struct session session = {0};
    if (caller->session)
        return error_explain(err, ERR_ACCESS_DENIED,
                             "Access denied: a session can begin another only by assuming a role.");
    /* The console signs a share link with a session, so that the link names no lasting key. */
    bool is_for_console = call->request->service->is_for_console;
    uint64_t most = is_for_console ? CONSOLE_SECONDS_MOST : USER_SECONDS_MOST;
    if (!parameter_number(&call->parameters, "DurationSeconds", SECONDS_LEAST, most, &seconds,
                          err) ||
        !read_policies(call, call->account.id, &session, err))
        return false;
    bool is_root = slice_is(caller->id, ROOT_USER);
    if (is_root && (session.policy.len || session.policy_names.len))
        return error_explain(err, ERR_VALIDATION,
                             "No policy binds root. Assume a role, or use the keys of a user.");
    copy_source(call, &session);
    if (is_root && !is_for_console)
        seconds = MIN(seconds, HOUR_SECONDS);
    return issue(call, &session, seconds, err);
}

bool sts_get_session_token(struct call *call, struct error *err) {
    return issue_for_user(call, USER_SECONDS_DEFAULT, err);
}

struct assumption {
    struct slice account; /* Of the role. */
    struct entity role;
    struct session session;
};

static bool read_assumption(struct call *call, struct assumption *out, struct error *err) {
    struct slice text;
    struct iam_arn arn;
    memset(out, 0, sizeof *out);
    struct slice *name = &out->session.name;
    if (!parameter_require(&call->parameters, "RoleArn", &text, err) ||
        !parameter_require(&call->parameters, "RoleSessionName", name, err))
        return false;
    if (!arn_parse(text, &arn) || !slice_is(arn.type, "role") || !arn.name.len ||
        memchr(arn.name.ptr, ':', arn.name.len))
        return error_explain(err, ERR_VALIDATION,
                             "RoleArn is like arn:aws:iam::" ROOT_ACCOUNT ":role/NAME.");
    if (!user_check_iam_name(*name, SESSION_NAME_MAX, err))
        return error_explain(err, ERR_VALIDATION,
                             "RoleSessionName is up to %d letters, digits or any of + = , . @ _ -.",
                             SESSION_NAME_MAX);
    out->account = account_meant_by(arn.account);
    out->session.role = arn_stored_name(call->arena, &arn);
    call->context.values[CONTEXT_OWNER] = out->account;
    call->context.values[CONTEXT_SESSION_NAME] = *name;
    return true;
}

/* A role that does not exist trusts nobody, so a caller cannot tell that it is missing. */
static bool authorize_assumption(struct call *call, struct assumption *assumption,
                                 struct error *err) {
    struct entity *role = &assumption->role;
    const struct policy *trust = &(struct policy){0};
    if (!entity_get(snapshot_of(call), ENTITY_ROLE, assumption->session.role, call->arena, role,
                    err) ||
        (role->exists && !trust_read(role, call->arena, &trust, err)))
        return false;
    struct slice arn = entity_own_arn(call->arena, role);
    call->context.values[CONTEXT_RESOURCE_TAG] = role->role.profile.tags;
    return call_authorize(call, NULL, arn, trust, err) &&
           (!assumption->session.tags.len ||
            call_authorize(call, "sts:TagSession", arn, trust, err)) &&
           entity_require(role, err);
}

static bool issue_for_role(struct call *call, struct assumption *assumption, struct error *err) {
    struct session *session = &assumption->session;
    const struct role_record *role = &assumption->role.role;
    uint64_t seconds = HOUR_SECONDS;
    uint64_t most = principal_is_role(caller_of(call)) ? HOUR_SECONDS : role->session_seconds_max;
    session->role_serial = role->serial;
    if (!parameter_number(&call->parameters, "DurationSeconds", SECONDS_LEAST, most, &seconds,
                          err) ||
        !read_policies(call, assumption->account, session, err) ||
        !issue(call, session, seconds, err))
        return false;
    struct principal assumed = {.traits = {.serial = role->serial, .is_member = true},
                                .profile = role->profile,
                                .session = session};
    xml_open(call->out, "AssumedRoleUser");
    xml_slice(call->out, "Arn", principal_arn(&assumed, call->arena));
    xml_slice(call->out, "AssumedRoleId", principal_unique_id(&assumed, call->arena));
    xml_close(call->out, "AssumedRoleUser");
    return true;
}

bool sts_assume_role(struct call *call, struct error *err) {
    /* MinIO's clients name no role, and get a session of their own user. */
    if (!parameter(&call->parameters, "RoleArn").len)
        return issue_for_user(call, HOUR_SECONDS, err);
    struct assumption assumption;
    if (!read_assumption(call, &assumption, err) ||
        !iam_tags_read(call, &assumption.session.tags, err))
        return false;
    call->context.values[CONTEXT_EXTERNAL_ID] = parameter(&call->parameters, "ExternalId");
    copy_source(call, &assumption.session);
    return authorize_assumption(call, &assumption, err) && issue_for_role(call, &assumption, err);
}

/* Otherwise an account's holder could make the nodes send requests into the operator's network. */
static bool require_root_has_issuer(struct call *call, struct slice url, struct error *err) {
    struct entity roots;
    if (!provider_find(snapshot_of(call), SLICE(ROOT_ACCOUNT), url, call->arena, &roots, err))
        return false;
    return (roots.exists && provider_url_equal(roots.provider.url, url)) ||
           error_explain(err, ERR_BAD_WEB_TOKEN,
                         "Only providers that root's account has too are contacted. Ask the "
                         "operator to register this provider's URL.");
}

/* The view is closed meanwhile, because the provider may take seconds to answer. */
static bool verify_token(struct call *call, struct slice account, struct entity *provider,
                         struct web_token *out, struct error *err) {
    struct request *request = call->request;
    struct slice token;
    struct slice url;
    if (!parameter_require(&call->parameters, "WebIdentityToken", &token, err) ||
        !web_token_read_issuer(token, call->arena, &url, err) ||
        !provider_find(snapshot_of(call), account, url, call->arena, provider, err))
        return false;
    if (!provider->exists)
        return error_explain(err, ERR_BAD_WEB_TOKEN,
                             "The role's account has no OpenID provider for the token's issuer.");
    if (!slice_is(account, ROOT_ACCOUNT) &&
        !require_root_has_issuer(call, provider->provider.url, err))
        return false;
    struct issuer issuer = {provider->provider.url, provider->provider.client_ids,
                            provider_thumbprints(call->arena, &provider->provider)};
    read_view_close(&request->view);
    return web_token_verify(token, &issuer, request->objects->wall_ms(), call->arena, out, err) &&
           read_view_open(&request->view, request->objects, err);
}

/* Makes the token's claims those of the call and of the session. */
static bool admit_token(struct call *call, struct assumption *assumption, struct web_token *token,
                        struct error *err) {
    struct entity provider;
    struct web_claims claims;
    if (!verify_token(call, assumption->account, &provider, token, err) ||
        !web_claims_read(token, call->arena, &claims, err))
        return false;
    struct session *session = &assumption->session;
    session->provider = provider.name;
    session->provider_serial = provider.provider.serial;
    session->claims = claims.lasting;
    session->tags = claims.tags;
    call->context.values[CONTEXT_PROVIDER] = entity_own_arn(call->arena, &provider);
    call->context.values[CONTEXT_CLAIM] =
        provider_name_claims(call->arena, provider.name, claims.all);
    iam_tags_set_context(call, claims.tags);
    return true;
}

bool sts_assume_role_with_web_identity(struct call *call, struct error *err) {
    struct assumption assumption;
    struct web_token token;
    if (!read_assumption(call, &assumption, err) || !admit_token(call, &assumption, &token, err) ||
        !authorize_assumption(call, &assumption, err) || !issue_for_role(call, &assumption, err))
        return false;
    if (xml_can_carry(token.subject))
        xml_slice(call->out, "SubjectFromWebIdentityToken", token.subject);
    xml_slice(call->out, "Audience", token.audience);
    xml_slice(call->out, "Provider", call->context.values[CONTEXT_PROVIDER]);
    return true;
}

/* A public provider gives anybody a token, and a stranger must not make the node weigh all roles.
 */
static bool require_console_issuer(struct call *call, struct error *err) {
    struct slice token;
    struct slice url;
    return parameter_require(&call->parameters, "WebIdentityToken", &token, err) &&
           web_token_read_issuer(token, call->arena, &url, err) &&
           (provider_url_equal(url, slice_of(call->request->service->sign_on_issuer)) ||
            error_explain(err, ERR_BAD_WEB_TOKEN, "The token is not of the console's provider."));
}

/* Each role is read into an arena of its own, so that 10,000 of them take the memory of one. */
static bool list_if_trusting(struct call call, struct assumption assumption, struct error *err) {
    AUTO_ARENA arena = {0};
    call.arena = &arena;
    if (!authorize_assumption(&call, &assumption, err))
        return err->code == ERR_ACCESS_DENIED;
    xml_open(call.out, "Role");
    xml_slice(call.out, "Arn", entity_own_arn(&arena, &assumption.role));
    xml_number(call.out, "MaxSessionDuration", assumption.role.role.session_seconds_max);
    xml_close(call.out, "Role");
    return true;
}

bool sts_list_roles_for_web_identity(struct call *call, struct error *err) {
    struct assumption assumption = {.account = SLICE(ROOT_ACCOUNT)};
    struct web_token token;
    GArray *names;
    call->context.values[CONTEXT_OWNER] = assumption.account;
    call->context.values[CONTEXT_SESSION_NAME] = parameter(&call->parameters, "RoleSessionName");
    if (!require_console_issuer(call, err) || !admit_token(call, &assumption, &token, err) ||
        !entity_list(snapshot_of(call), ENTITY_ROLE, assumption.account, call->arena, &names, err))
        return false;
    for (size_t i = 0; i < names->len; i++) {
        assumption.session.role = g_array_index(names, struct slice, i);
        if (!list_if_trusting(*call, assumption, err))
            return false;
    }
    return true;
}
