#include "src/iam/entities/trust.h"

#include "src/object/serial.h"

/* Anybody can get a token from these, with any audience. */
static const char *const shared_issuers[] = {"token.actions.githubusercontent.com", "gitlab.com",
                                             "app.terraform.io", "agent.buildkite.com", NULL};

static bool require_principal(struct decision *decision, const struct entity *role,
                              struct slice name, struct error *err) {
    enum entity_kind kind = slice_take_prefix(&name, ROLE_PREFIX) ? ENTITY_ROLE : ENTITY_USER;
    if (kind == ENTITY_ROLE ? slice_equal(name, role->name)
                            : account_is_id(name) || slice_is(name, ROOT_USER))
        return true;
    struct entity named;
    return entity_read(decision, kind, name, &named, err) &&
           (named.exists || error_explain(err, ERR_MALFORMED_POLICY,
                                          "Invalid principal in policy: there is no %s '%.*s'.",
                                          entity_types[kind].noun, SLICE_ARGS(name)));
}

static bool is_audience(struct slice claim) {
    g_autofree char *text = g_strndup(claim.ptr, claim.len);
    return g_str_has_suffix(text, ":aud") || g_str_has_suffix(text, ":iss");
}

static bool picks_subjects(const struct statement *statement) {
    for (size_t i = 0; i < statement->condition_count; i++) {
        const struct condition *condition = &statement->conditions[i];
        if (condition->context_key == CONTEXT_CLAIM && !is_audience(condition->tag) &&
            !condition->op->is_negated)
            return true;
    }
    return false;
}

static bool check_statement(struct decision *decision, const struct entity *role,
                            const struct statement *statement, struct error *err) {
    const struct principals *principals = &statement->principals;
    for (size_t i = 0; i < principals->count; i++)
        if (!require_principal(decision, role, principals->names[i].name, err))
            return false;
    for (size_t i = 0; i < principals->provider_count && !statement->denies; i++) {
        struct iam_arn arn;
        if (arn_parse(principals->providers[i], &arn) &&
            g_strv_contains(shared_issuers, arn.rest.ptr) && !picks_subjects(statement))
            return error_explain(err, ERR_MALFORMED_POLICY,
                                 "Anybody can get a token from %s. Add a condition on its sub.",
                                 arn.rest.ptr);
    }
    return true;
}

bool trust_set(struct decision *decision, struct entity *role, struct slice text,
               struct error *err) {
    const struct policy *policy;
    uint64_t last_serial;
    if (!policy_parse_trust(text, decision->arena, &policy, err) ||
        !serial_read_last(decision, &last_serial, err))
        return false;
    for (size_t i = 0; i < policy->count; i++)
        if (!check_statement(decision, role, &policy->statements[i], err))
            return false;
    role->role.trust = text;
    role->role.trust_last_serial = MAX(last_serial, role->role.serial);
    return true;
}

bool trust_read(const struct entity *role, struct arena *arena, const struct policy **out,
                struct error *err) {
    const struct policy *parsed;
    struct error fault;
    if (!policy_parse_trust(role->role.trust, arena, &parsed, &fault))
        return error_set(err, ERR_CORRUPT, "read the trust policy of %.*s: %s",
                         SLICE_ARGS(role->name), fault.cause);
    struct policy *policy = arena_new(arena, struct policy, 1);
    *policy = *parsed;
    policy->last_serial = role->role.trust_last_serial;
    *out = policy;
    return true;
}
