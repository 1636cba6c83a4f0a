#include "src/iam/access/policy.h"

struct resource {
    struct slice bucket;
    struct slice path; /* BUCKET, or BUCKET/KEY. */
    bool lacks_key;    /* The path ends at the slash. */
    /* MinIO ends a bucket's path with a slash. A pattern without wildcards also matches a path
     * without its last slash, which is this. Otherwise it is absent. */
    struct slice trimmed;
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
        return pattern_matches(pattern, resource->path, matcher) ||
               (resource->trimmed.ptr && !pattern_has_wildcard(pattern) &&
                pattern_matches(pattern, resource->trimmed, matcher));
    if (for_all_keys)
        return pattern_covers(pattern, resource->path, matcher);
    struct slice start = pattern_fixed_start(pattern);
    return !slice_equal(pattern.code, resource->bucket) &&
           (slice_starts_with(start, resource->path) || slice_starts_with(resource->path, start));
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

/* The result borrows from `path`. */
static struct resource resource_of(const struct policy *policy, struct slice bucket,
                                   enum action action, struct slice key, GString *path) {
    bool is_minio = policy->dialect != DIALECT_AWS;
    /* MinIO judges reading an object's ACL as an action on the bucket. */
    bool reads_acl = action == ACTION_GET_OBJECT_ACL || action == ACTION_GET_VERSION_ACL;
    bool has_key = action_rules[action].subject > SUBJECT_BUCKET && !(is_minio && reads_acl);
    slice_append(path, bucket);
    if (has_key || is_minio)
        g_string_append_c(path, '/');
    if (has_key)
        slice_append(path, key);
    bool is_trimmed = is_minio && path->str[path->len - 1] == '/';
    return (struct resource){bucket, slice_of_string(path), has_key && !key.ptr,
                             is_trimmed ? slice_at(path->str, path->len - 1) : NO_SLICE};
}

enum access_decision policy_evaluate(const struct policy *policy, struct matcher *matcher,
                                     enum action action, struct slice key,
                                     const struct request_context *context) {
    return policy_evaluate_in(policy, policy->bucket, matcher, action, key, context);
}

enum access_decision policy_evaluate_in(const struct policy *policy, struct slice bucket,
                                        struct matcher *matcher, enum action action,
                                        struct slice key, const struct request_context *context) {
    g_autoptr(GString) path = g_string_new(NULL);
    struct resource resource = resource_of(policy, bucket, action, key, path);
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
