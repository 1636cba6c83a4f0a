#include "src/iam/access/policy.h"

struct resource {
    struct slice bucket;
    struct slice path; /* BUCKET, or BUCKET/KEY. */
    bool lacks_key;    /* The path ends at the slash. */
};

static bool names_user(const struct principals *principals, struct slice user) {
    bool is_named = principals->has_everyone;
    for (size_t i = 0; i < principals->count && user.ptr && !is_named; i++)
        is_named = slice_equal(principals->users[i], user);
    return is_named != principals->is_negated;
}

/* If the resource lacks a key, `for_all_keys` chooses the test: that the pattern certainly matches
 * every key, or that it may match some key. */
static bool pattern_names(struct pattern pattern, const struct resource *resource,
                          struct matcher *matcher, bool for_all_keys) {
    if (!resource->lacks_key)
        return pattern_matches(pattern, resource->path, matcher);
    if (for_all_keys)
        return pattern_covers(pattern, resource->path, matcher);
    return !slice_equal(pattern.code, resource->bucket);
}

static bool names_resource(const struct statement *statement, const struct resource *resource,
                           struct matcher *matcher) {
    const struct resources *resources = &statement->resources;
    bool for_all_keys = statement->denies != resources->is_negated;
    bool is_named = false;
    for (size_t i = 0; i < resources->count && !is_named; i++)
        is_named = pattern_names(resources->patterns[i], resource, matcher, for_all_keys);
    return is_named != resources->is_negated;
}

static bool conditions_hold(const struct statement *statement,
                            const struct request_context *context, struct matcher *matcher) {
    for (size_t i = 0; i < statement->condition_count; i++) {
        const struct condition *condition = &statement->conditions[i];
        bool is_pending = context->pending & CONTEXT_BIT(condition->context_key);
        if (is_pending ? statement->denies : !condition_holds(condition, context, matcher))
            return false;
    }
    return true;
}

enum access_decision policy_evaluate(const struct policy *policy, struct matcher *matcher,
                                     enum action action, struct slice key,
                                     const struct request_context *context) {
    bool has_key = action_rules[action].subject > SUBJECT_BUCKET;
    g_autoptr(GString) path = g_string_new(NULL);
    slice_append(path, policy->bucket);
    if (has_key) {
        g_string_append_c(path, '/');
        slice_append(path, key);
    }
    struct resource resource = {policy->bucket, slice_of_string(path), has_key && !key.ptr};
    enum access_decision decision = ACCESS_IMPLICIT_DENY;
    for (size_t i = 0; i < policy->count && decision != ACCESS_EXPLICIT_DENY; i++) {
        const struct statement *statement = &policy->statements[i];
        if (statement->actions & ACTION_BIT(action) &&
            names_user(&statement->principals, matcher->user) &&
            names_resource(statement, &resource, matcher) &&
            conditions_hold(statement, context, matcher))
            decision = statement->denies ? ACCESS_EXPLICIT_DENY : ACCESS_ALLOW;
    }
    return matcher->steps_left ? decision : ACCESS_TOO_COSTLY;
}
