/* This file holds the functions of policy.h that read a policy's JSON. */
#include "src/iam/access/arn.h"
#include "src/iam/access/policy.h"
#include "src/iam/access/policy_json.h"

#define refuse(parser, ...) error_explain((parser)->err, ERR_MALFORMED_POLICY, __VA_ARGS__)

enum policy_use {
    FOR_BUCKET,
    FOR_IDENTITY,
    FOR_TRUST,
};

struct parser {
    enum policy_use use;
    struct arena *arena;
    struct slice bucket; /* Absent unless the policy is a bucket's. */
    unsigned pattern_flags;
    struct error *err;
};

/* Finds an element or its negation, of which a statement must have exactly one. `negation` is a
 * name such as NotAction. */
static bool find_either(const struct parser *parser, const json_t *statement, const char *negation,
                        json_t **out, bool *is_negated) {
    const char *name = negation + strlen("Not");
    json_t *plain = json_object_get(statement, name);
    json_t *negated = json_object_get(statement, negation);
    *out = plain ? plain : negated;
    *is_negated = !plain;
    return !plain != !negated || refuse(parser, "A statement has either %s or %s.", name, negation);
}

static bool add_principals(const struct parser *parser, json_t *list, struct principals *out) {
    if (list && !policy_require_texts(list, "A principal", parser->err))
        return false;
    for (size_t i = 0; i < policy_list_size(list); i++) {
        struct slice text = arena_copy(parser->arena, policy_list_text(list, i));
        if (slice_is(text, "*"))
            out->has_everyone = true;
        else if (!arn_read_principal(parser->arena, text, &out->names[out->count++], parser->err))
            return false;
    }
    return true;
}

static bool read_providers(const struct parser *parser, json_t *list, struct principals *out) {
    if (list && !policy_require_texts(list, "Federated", parser->err))
        return false;
    out->provider_count = policy_list_size(list);
    out->providers = arena_new(parser->arena, struct slice, out->provider_count);
    for (size_t i = 0; i < out->provider_count; i++) {
        struct slice text = arena_copy(parser->arena, policy_list_text(list, i));
        struct iam_arn arn;
        if (!arn_parse(text, &arn) || !slice_is(arn.type, "oidc-provider") || !arn.rest.len ||
            strpbrk(text.ptr, "*?"))
            return refuse(parser, "Federated has the ARN of an OpenID provider, not '%s'.",
                          text.ptr);
        out->providers[i] = arn_normalize(parser->arena, text);
    }
    return true;
}

static bool read_principals(const struct parser *parser, const json_t *statement,
                            struct principals *out) {
    static const char *const of_bucket[] = {"AWS", "CanonicalUser", NULL};
    /* No service of AWS ever calls, so Service names nobody. */
    static const char *const of_trust[] = {"AWS", "Federated", "Service", NULL};
    if (parser->use == FOR_IDENTITY) {
        out->has_everyone = true;
        return (!json_object_get(statement, "Principal") &&
                !json_object_get(statement, "NotPrincipal")) ||
               refuse(parser, "An identity policy has no Principal: it is about whoever has it.");
    }
    bool is_trust = parser->use == FOR_TRUST;
    json_t *value;
    if (!find_either(parser, statement, "NotPrincipal", &value, &out->is_negated))
        return false;
    json_t *names = json_is_object(value) ? json_object_get(value, "AWS") : value;
    json_t *ids = json_object_get(value, "CanonicalUser");
    if (json_is_object(value) &&
        !policy_require_members(value, "A principal", is_trust ? of_trust : of_bucket, parser->err))
        return false;
    if (!names && !json_object_size(value))
        return refuse(parser, "A principal needs AWS or %s.",
                      is_trust ? "Federated" : "CanonicalUser");
    out->names = arena_new(parser->arena, struct principal_name,
                           policy_list_size(names) + policy_list_size(ids));
    return add_principals(parser, names, out) && add_principals(parser, ids, out) &&
           read_providers(parser, json_object_get(value, "Federated"), out);
}

static bool add_action(const struct parser *parser, struct slice name, struct statement *out) {
    bool is_of_s3 = parser->use != FOR_TRUST && action_set_add(&out->actions, name);
    bool is_call = parser->use != FOR_BUCKET && call_actions_add(&out->calls, name, parser->arena);
    if (parser->use == FOR_TRUST && is_call && !slice_is(name, "*") &&
        !slice_is_any_case(slice_head(name, strlen("sts:")), "sts:"))
        return refuse(parser, "A trust policy has actions of STS, not '%s'.", name.ptr);
    return is_of_s3 || is_call || refuse(parser, "Talus does not know the action '%s'.", name.ptr);
}

static bool read_actions(const struct parser *parser, const json_t *statement,
                         struct statement *out) {
    json_t *list;
    bool is_negated;
    if (!find_either(parser, statement, "NotAction", &list, &is_negated) ||
        !policy_require_texts(list, "Action", parser->err))
        return false;
    out->calls.is_negated = is_negated;
    out->calls.patterns = arena_new(parser->arena, struct pattern, policy_list_size(list));
    for (size_t i = 0; i < policy_list_size(list); i++)
        if (!add_action(parser, policy_list_text(list, i), out))
            return false;
    if (is_negated)
        out->actions = ~out->actions;
    else if (out->denies)
        out->actions = action_set_with_versions(out->actions);
    return true;
}

/* A * is a resource of both kinds. */
static bool add_resource(const struct parser *parser, struct slice text, struct statement *out) {
    struct resources *of_s3 = &out->resources;
    struct resources *of_calls = &out->call_resources;
    struct iam_arn arn;
    bool is_of_calls = parser->use == FOR_IDENTITY && arn_parse(text, &arn);
    if ((is_of_calls || slice_is(text, "*")) &&
        !pattern_parse(parser->arena, arn_normalize(parser->arena, text),
                       parser->pattern_flags | PATTERN_WILDCARDS,
                       &of_calls->patterns[of_calls->count++], parser->err))
        return false;
    return is_of_calls ||
           arn_read_resource(parser->arena, text, parser->bucket, parser->pattern_flags,
                             &of_s3->patterns[of_s3->count++], parser->err);
}

static bool read_resources(const struct parser *parser, const json_t *statement,
                           struct statement *out) {
    if (parser->use == FOR_TRUST) {
        out->call_resources.is_negated = true;
        return (!json_object_get(statement, "Resource") &&
                !json_object_get(statement, "NotResource")) ||
               refuse(parser, "A trust policy has no Resource: it is about its role.");
    }
    json_t *list;
    if (!find_either(parser, statement, "NotResource", &list, &out->resources.is_negated) ||
        !policy_require_texts(list, "Resource", parser->err))
        return false;
    size_t count = policy_list_size(list);
    out->call_resources.is_negated = out->resources.is_negated;
    out->resources.patterns = arena_new(parser->arena, struct pattern, count);
    out->call_resources.patterns = arena_new(parser->arena, struct pattern, count);
    for (size_t i = 0; i < count; i++)
        if (!add_resource(parser, policy_list_text(list, i), out))
            return false;
    return true;
}

static bool is_claim_of(const struct principals *principals, struct slice key) {
    for (size_t i = 0; i < principals->provider_count; i++) {
        struct iam_arn arn;
        if (arn_parse(principals->providers[i], &arn) && slice_starts_with(key, arn.rest) &&
            slice_starts_with(slice_skip(key, arn.rest.len), SLICE(":")))
            return true;
    }
    return false;
}

/* Refuses a key that can have no value where the statement would need one, so that a Deny never
 * lapses unnoticed. */
static bool check_key(const struct parser *parser, const struct statement *statement,
                      const char *key, const struct condition *condition) {
    struct context_item item = {condition->context_key, condition->tag};
    if (parser->use == FOR_IDENTITY && statement->actions & ACTION_BIT(ACTION_CREATE_BUCKET) &&
        context_name_is_of_creation(slice_of(key)))
        return refuse(parser, "Talus does not judge CreateBucket by %s.", key);
    if (parser->use == FOR_BUCKET && CONTEXT_KEYS_OF_CALLS & CONTEXT_BIT(item.key))
        return refuse(parser, "Talus does not know the condition key %s in a bucket's policy.",
                      key);
    bool is_only_of_s3 =
        statement->actions && !statement->calls.count && !statement->calls.is_negated;
    if (is_only_of_s3 && CONTEXT_KEYS_OF_CALLS & CONTEXT_BIT(item.key))
        return refuse(parser, "Talus judges only actions of IAM and STS by %s.", key);
    if (item.key == CONTEXT_CLAIM && statement->principals.provider_count)
        return is_claim_of(&statement->principals, item.tag) ||
               refuse(parser, "%s is no claim of this statement's provider.", key);
    return context_item_outlasts_sign_in(item) ||
           refuse(parser, "Talus does not know the condition key %s.", key);
}

static bool read_condition(const struct parser *parser, const struct statement *statement,
                           const char *key, json_t *list, struct condition *out) {
    if (!condition_read_key(parser->arena, slice_of(key), out, parser->err) ||
        !check_key(parser, statement, key, out))
        return false;
    out->operands = arena_new(parser->arena, union operand, policy_list_size(list));
    for (size_t i = 0; i < policy_list_size(list); i++) {
        struct slice text = policy_json_scalar(parser->arena, policy_list_at(list, i));
        if (!text.ptr)
            return refuse(parser, "The values of %s are strings, numbers, true or false.", key);
        if (!condition_read_operand(parser->arena, text, parser->pattern_flags, out, parser->err))
            return false;
    }
    return out->count || refuse(parser, "%s needs a value.", key);
}

static bool read_conditions(const struct parser *parser, json_t *block, struct statement *out) {
    if (block && !json_is_object(block))
        return refuse(parser, "Condition is a JSON object.");
    const char *name;
    json_t *tests;
    size_t count = 0;
    json_object_foreach(block, name, tests) {
        count += json_object_size(tests);
    }
    out->conditions = arena_new(parser->arena, struct condition, count);
    json_object_foreach(block, name, tests) {
        struct condition shared = {0};
        if (!condition_read_operator(slice_of(name), &shared, parser->err))
            return false;
        if (!json_object_size(tests))
            return refuse(parser, "%s is a JSON object with one or more condition keys.", name);
        const char *key;
        json_t *list;
        json_object_foreach(tests, key, list) {
            out->conditions[out->condition_count] = shared;
            if (!read_condition(parser, out, key, list, &out->conditions[out->condition_count++]))
                return false;
        }
    }
    return true;
}

/* Refuses s3:ExistingObjectTag in a statement none of whose actions has that key. Otherwise a rule
 * such as "deny deleting what has this tag" would be accepted and never apply. */
static bool check_existing_tags(const struct parser *parser, const struct statement *statement) {
    for (enum action action = 0; action < ACTIONS; action++)
        if (statement->actions & ACTION_BIT(action) && action_rules[action].subject >= SUBJECT_LOCK)
            return true;
    /* Actions on the settings that always read as unset are exempt, because a policy of format 1
     * could have such a condition on them. */
    bool has_others = statement->actions & ~ACTIONS_OF_UNSET_SETTINGS;
    for (size_t i = 0; i < statement->condition_count && has_others; i++)
        if (statement->conditions[i].context_key == CONTEXT_EXISTING_TAG)
            return refuse(parser, "s3:ExistingObjectTag does not apply to listing, writing or "
                                  "deleting objects.");
    return true;
}

static bool read_statement(const struct parser *parser, json_t *object, struct statement *out) {
    static const char *const members[] = {"Sid",       "Effect",    "Principal", "NotPrincipal",
                                          "Action",    "NotAction", "Resource",  "NotResource",
                                          "Condition", NULL};
    if (!policy_require_members(object, "A statement", members, parser->err))
        return false;
    struct slice effect = slice_of(json_string_value(json_object_get(object, "Effect")));
    out->denies = slice_is(effect, "Deny");
    if (!out->denies && !slice_is(effect, "Allow"))
        return refuse(parser, "A statement's Effect is Allow or Deny.");
    if (!out->denies && json_object_get(object, "NotPrincipal"))
        return refuse(parser, "NotPrincipal goes only with Deny.");
    return read_principals(parser, object, &out->principals) && read_actions(parser, object, out) &&
           read_resources(parser, object, out) &&
           read_conditions(parser, json_object_get(object, "Condition"), out) &&
           check_existing_tags(parser, out);
}

static bool is_public(const struct statement *statement) {
    for (size_t i = 0; i < statement->condition_count; i++)
        if (condition_limits_callers(&statement->conditions[i]))
            return false;
    return !statement->denies && statement->principals.has_everyone;
}

static uint64_t context_keys_asked(const struct statement *statement) {
    uint64_t context_keys = 0;
    for (size_t i = 0; i < statement->condition_count; i++)
        context_keys |= CONTEXT_BIT(statement->conditions[i].context_key);
    return context_keys;
}

static bool has_new_variables(const struct statement *statement) {
    bool has_some = false;
    for (size_t i = 0; i < statement->resources.count; i++)
        has_some |= statement->resources.patterns[i].variables != NULL;
    for (size_t i = 0; i < statement->condition_count; i++) {
        const struct condition *condition = &statement->conditions[i];
        for (size_t j = 0; j < condition->count && condition->op->type == OPERAND_TEXT; j++)
            has_some |= condition->operands[j].pattern.variables != NULL;
    }
    return has_some;
}

static bool needs_format_2(const struct statement *statement) {
    for (size_t i = 0; i < statement->principals.count; i++)
        if (slice_starts_with(statement->principals.names[i].name, SLICE(ROLE_PREFIX)))
            return true;
    return context_keys_asked(statement) & CONTEXT_KEYS_OF_FORMAT_2 || has_new_variables(statement);
}

static bool require_distinct_sids(const struct parser *parser, json_t *list) {
    json_auto_t *seen = json_object();
    for (size_t i = 0; i < policy_list_size(list); i++) {
        const char *sid = json_string_value(json_object_get(policy_list_at(list, i), "Sid"));
        if (!sid || !sid[0])
            continue;
        if (json_object_get(seen, sid))
            return refuse(parser, "Two statements have the Sid '%s'.", sid);
        json_object_set_new(seen, sid, json_true());
    }
    return true;
}

static bool read_policy(struct parser *parser, json_t *root, struct policy *out) {
    if (!policy_require_members(root, "A policy",
                                (const char *[]){"Version", "Id", "Statement", NULL}, parser->err))
        return false;
    const json_t *version = json_object_get(root, "Version");
    struct slice date = slice_of(json_string_value(version));
    if (slice_is(date, "2012-10-17"))
        parser->pattern_flags = PATTERN_VARIABLES;
    else if (version && !slice_is(date, "2008-10-17"))
        return refuse(parser, "Version is 2012-10-17 or 2008-10-17.");
    json_t *list = json_object_get(root, "Statement");
    out->count = policy_list_size(list);
    out->statements = arena_new(parser->arena, struct statement, out->count);
    for (size_t i = 0; i < out->count; i++) {
        struct statement *statement = &out->statements[i];
        if (!read_statement(parser, policy_list_at(list, i), statement))
            return false;
        statement->is_public = parser->use != FOR_IDENTITY && is_public(statement);
        out->is_public |= statement->is_public;
        out->needs_format_2 |= needs_format_2(statement);
        out->context_keys |= context_keys_asked(statement);
    }
    if (parser->use != FOR_BUCKET && !require_distinct_sids(parser, list))
        return false;
    return out->count || refuse(parser, "A policy needs a Statement.");
}

bool policy_compare(struct slice old_text, struct slice new_text, bool *is_carried) {
    json_auto_t *old = policy_json_load(old_text, NULL);
    json_auto_t *new = policy_json_load(new_text, NULL);
    json_t *old_list = json_object_get(old, "Statement");
    json_t *new_list = json_object_get(new, "Statement");
    for (size_t i = 0; i < policy_list_size(new_list); i++) {
        is_carried[i] = false;
        for (size_t j = 0; j < policy_list_size(old_list) && !is_carried[i]; j++)
            is_carried[i] = json_equal(policy_list_at(new_list, i), policy_list_at(old_list, j));
    }
    return !json_equal(old, new);
}

static bool parse(struct parser *parser, struct slice text, size_t bytes_max,
                  const struct policy **out) {
    if (text.len > bytes_max)
        return refuse(parser, "A policy has at most %zu bytes.", bytes_max);
    json_error_t fault;
    json_auto_t *root = policy_json_load(text, &fault);
    if (!root)
        return refuse(parser, "The policy is not JSON: line %d: %s", fault.line, fault.text);
    struct policy *policy = arena_new(parser->arena, struct policy, 1);
    policy->bucket = parser->bucket;
    *out = policy;
    return read_policy(parser, root, policy);
}

bool policy_parse(struct slice text, struct slice bucket, struct arena *arena,
                  const struct policy **out, struct error *err) {
    struct parser parser = {FOR_BUCKET, arena, arena_copy(arena, bucket), .err = err};
    return parse(&parser, text, POLICY_BYTES_MAX, out);
}

bool policy_parse_identity(struct slice text, struct arena *arena, const struct policy **out,
                           struct error *err) {
    return parse(&(struct parser){FOR_IDENTITY, arena, .err = err}, text, IDENTITY_POLICY_BYTES_MAX,
                 out);
}

bool policy_parse_trust(struct slice text, struct arena *arena, const struct policy **out,
                        struct error *err) {
    return parse(&(struct parser){FOR_TRUST, arena, .err = err}, text, POLICY_BYTES_MAX, out);
}
