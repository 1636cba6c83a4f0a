#include "src/iam/entities/trust.h"

#include "src/iam/oidc/provider_url.h"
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

static bool is_shared(struct slice issuer) {
    struct slice name = provider_url_without_slash(issuer);
    for (const char *const *shared = shared_issuers; *shared; shared++)
        if (slice_is_any_case(name, *shared))
            return true;
    return false;
}

/* Whoever asks for a token chooses these claims, or they are the same in all tokens. */
static bool is_open_claim(struct slice claim) {
    struct slice name = NO_SLICE;
    while (claim.ptr)
        name = slice_split(&claim, ':');
    return slice_is(name, "aud") || slice_is(name, "oaud") || slice_is(name, "azp") ||
           slice_is(name, "iss");
}

static bool picks_by_claim(const struct condition *condition) {
    if (condition->context_key != CONTEXT_CLAIM || is_open_claim(condition->tag) ||
        condition->op->is_negated || condition->op->type == OPERAND_ABSENCE)
        return false;
    for (size_t i = 0; i < condition->count && condition->op->type == OPERAND_TEXT; i++)
        if (pattern_matches(condition->operands[i].pattern, SLICE(""), PLAIN_MATCHER))
            return false;
    return true;
}

static bool picks_subjects(const struct statement *statement) {
    for (size_t i = 0; i < statement->condition_count; i++)
        if (picks_by_claim(&statement->conditions[i]))
            return true;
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
        if (arn_parse(principals->providers[i], &arn) && is_shared(arn.rest) &&
            !picks_subjects(statement))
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
