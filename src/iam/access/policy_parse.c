/* This file holds the functions of policy.h that read a policy's JSON. */
#include "src/iam/access/arn.h"
#include "src/iam/access/policy.h"
#include "src/iam/access/policy_json.h"

#define refuse(parser, ...) error_explain((parser)->err, ERR_MALFORMED_POLICY, __VA_ARGS__)

struct parser {
    struct arena *arena;
    struct slice bucket; /* Absent for an identity policy. */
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
        else if (!arn_read_user(text, &out->users[out->count++], parser->err))
            return false;
    }
    return true;
}

static bool read_principals(const struct parser *parser, const json_t *statement,
                            struct principals *out) {
    if (!parser->bucket.ptr) {
        out->has_everyone = true;
        return (!json_object_get(statement, "Principal") &&
                !json_object_get(statement, "NotPrincipal")) ||
               refuse(parser, "An identity policy has no Principal: it is about whoever has it.");
    }
    json_t *value;
    if (!find_either(parser, statement, "NotPrincipal", &value, &out->is_negated))
        return false;
    json_t *names = json_is_object(value) ? json_object_get(value, "AWS") : value;
    json_t *ids = json_object_get(value, "CanonicalUser");
    if (json_is_object(value) &&
        !policy_require_members(value, "A principal",
                                (const char *[]){"AWS", "CanonicalUser", NULL}, parser->err))
        return false;
    if (!names && !ids)
        return refuse(parser, "A principal needs AWS or CanonicalUser.");
    out->users =
        arena_new(parser->arena, struct slice, policy_list_size(names) + policy_list_size(ids));
    return add_principals(parser, names, out) && add_principals(parser, ids, out);
}

static bool read_actions(const struct parser *parser, const json_t *statement, bool denies,
                         action_set *out) {
    json_t *list;
    bool is_negated;
    if (!find_either(parser, statement, "NotAction", &list, &is_negated) ||
        !policy_require_texts(list, "Action", parser->err))
        return false;
    for (size_t i = 0; i < policy_list_size(list); i++)
        if (!action_set_add(out, policy_list_text(list, i)))
            return refuse(parser, "Talus does not know the action '%s'.",
                          policy_list_text(list, i).ptr);
    if (is_negated)
        *out = ~*out;
    else if (denies)
        *out = action_set_with_versions(*out);
    return true;
}

static bool read_resources(const struct parser *parser, const json_t *statement,
                           struct resources *out) {
    json_t *list;
    if (!find_either(parser, statement, "NotResource", &list, &out->is_negated) ||
        !policy_require_texts(list, "Resource", parser->err))
        return false;
    out->count = policy_list_size(list);
    out->patterns = arena_new(parser->arena, struct pattern, out->count);
    for (size_t i = 0; i < out->count; i++)
        if (!arn_read_resource(parser->arena, policy_list_text(list, i), parser->bucket,
                               parser->pattern_flags, &out->patterns[i], parser->err))
            return false;
    return true;
}

static bool read_condition(const struct parser *parser, const char *key, json_t *list,
                           struct condition *out) {
    if (!parser->bucket.ptr && condition_key_is_of_creation(slice_of(key)))
        return refuse(parser, "Talus does not judge CreateBucket by %s.", key);
    if (!condition_read_key(parser->arena, slice_of(key), out, parser->err))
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
            if (!read_condition(parser, key, list, &out->conditions[out->condition_count++]))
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
    return read_principals(parser, object, &out->principals) &&
           read_actions(parser, object, out->denies, &out->actions) &&
           read_resources(parser, object, &out->resources) &&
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
        if (!read_statement(parser, policy_list_at(list, i), &out->statements[i]))
            return false;
        out->is_public |= parser->bucket.ptr && is_public(&out->statements[i]);
        out->context_keys |= context_keys_asked(&out->statements[i]);
    }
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
    struct parser parser = {arena, arena_copy(arena, bucket), .err = err};
    return parse(&parser, text, POLICY_BYTES_MAX, out);
}

bool policy_parse_identity(struct slice text, struct arena *arena, const struct policy **out,
                           struct error *err) {
    return parse(&(struct parser){arena, .err = err}, text, IDENTITY_POLICY_BYTES_MAX, out);
}
