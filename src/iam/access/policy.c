#include "src/iam/access/policy.h"

struct resource {
    struct slice bucket;
    struct slice path; /* BUCKET, or BUCKET/KEY. */
    bool lacks_key;    /* The path ends at the slash. */
    /* MinIO ends a bucket's path with a slash. A pattern without wildcards also matches a path
     * without its last slash, which is this. Otherwise it is absent. */
    struct slice trimmed;
};

static unsigned mention_by(const struct principal_name *entry, struct slice caller,
                           const struct aliases *aliases) {
    if (slice_equal(entry->name, caller)) {
        if (entry->session.ptr)
            return slice_equal(entry->session, aliases->session) ? MENTION_SELF : 0;
        return aliases->session.ptr ? MENTION_ROLE : MENTION_SELF;
    }
    if (slice_equal(entry->name, aliases->account))
        return aliases->holds_account ? MENTION_SELF : MENTION_ACCOUNT;
    return slice_equal(entry->name, aliases->holder) ? MENTION_HOLDER : 0;
}

/* Returns 0 if the statement is not about the caller. */
static unsigned mentions_of(const struct statement *statement, struct slice caller,
                            const struct request_context *context) {
    const struct principals *principals = &statement->principals;
    unsigned mentions = 0;
    if (principals->has_everyone)
        mentions = statement->is_public ? MENTION_PUBLIC : MENTION_EVERYONE;
    for (size_t i = 0; i < principals->count && caller.ptr; i++)
        mentions |= mention_by(&principals->names[i], caller, &context->aliases);
    for (size_t i = 0; i < principals->provider_count && !caller.ptr; i++)
        if (slice_equal(principals->providers[i], context->values[CONTEXT_PROVIDER]))
            mentions |= MENTION_SELF;
    if (!principals->is_negated)
        return mentions;
    return mentions & MENTIONS_DIRECT ? 0 : MENTION_EVERYONE;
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

/* An action of S3 on its resource, or else a call on an ARN. */
struct question {
    enum action action;
    struct resource resource;
    const char *call;
    struct slice arn;
};

static bool names_arn(const struct resources *resources, struct slice arn,
                      struct matcher *matcher) {
    bool is_named = false;
    for (size_t i = 0; i < resources->count && !is_named; i++)
        is_named = pattern_matches(resources->patterns[i], arn, matcher);
    return is_named != resources->is_negated;
}

static bool is_about(const struct statement *statement, const struct question *question,
                     struct matcher *matcher) {
    if (question->call)
        return call_actions_have(&statement->calls, question->call, matcher) &&
               names_arn(&statement->call_resources, question->arn, matcher);
    return statement->actions & ACTION_BIT(question->action) &&
           names_resource(statement, &question->resource, matcher);
}

static bool holds_in(const struct statement *statement, const struct question *question,
                     const struct request_context *context, struct matcher *matcher) {
    matcher->context = context;
    return is_about(statement, question, matcher) && conditions_hold(statement, context, matcher);
}

static bool names_account(const struct statement *statement, unsigned mentions,
                          const struct request_context *context) {
    bool is_named = mentions & (MENTION_ACCOUNT | MENTION_ROLE | MENTION_SELF);
    for (size_t i = 0; i < statement->condition_count && !is_named; i++)
        is_named = condition_names_account(&statement->conditions[i], context);
    return is_named;
}

/* A holder could otherwise escape a Deny, or fit an Allow, by making a member with the right name.
 * So unless the statement names their account, the worse of their two results counts. */
static bool applies(const struct statement *statement, unsigned mentions,
                    const struct question *question, const struct request_context *context,
                    struct matcher *matcher) {
    bool holds = holds_in(statement, question, context, matcher);
    if (!context->of_holder || holds == statement->denies ||
        names_account(statement, mentions, context))
        return holds;
    return holds_in(statement, question, context->of_holder, matcher);
}

static enum access_decision evaluate(const struct policy *policy, struct matcher *matcher,
                                     const struct question *question,
                                     const struct request_context *context, unsigned *allowed_as) {
    enum access_decision decision = ACCESS_IMPLICIT_DENY;
    *allowed_as = 0;
    for (size_t i = 0; i < policy->count && decision != ACCESS_EXPLICIT_DENY; i++) {
        const struct statement *statement = &policy->statements[i];
        unsigned mentions = mentions_of(statement, matcher->user, context);
        if (!mentions || !applies(statement, mentions, question, context, matcher))
            continue;
        decision = statement->denies ? ACCESS_EXPLICIT_DENY : ACCESS_ALLOW;
        *allowed_as = statement->denies ? 0 : *allowed_as | mentions;
    }
    matcher->context = NULL;
    return matcher->steps_left ? decision : ACCESS_TOO_COSTLY;
}

enum access_decision policy_evaluate(const struct policy *policy, struct matcher *matcher,
                                     enum action action, struct slice key,
                                     const struct request_context *context, unsigned *mentions) {
    g_autoptr(GString) path = g_string_new(NULL);
    struct question question = {action,
                                .resource = resource_of(policy, policy->bucket, action, key, path)};
    return evaluate(policy, matcher, &question, context, mentions);
}

enum access_decision policy_evaluate_in(const struct policy *policy, struct slice bucket,
                                        struct matcher *matcher, enum action action,
                                        struct slice key, const struct request_context *context) {
    g_autoptr(GString) path = g_string_new(NULL);
    struct question question = {action, .resource = resource_of(policy, bucket, action, key, path)};
    unsigned mentions;
    return evaluate(policy, matcher, &question, context, &mentions);
}

enum access_decision policy_evaluate_call(const struct policy *policy, struct matcher *matcher,
                                          const char *action, struct slice arn,
                                          const struct request_context *context,
                                          unsigned *mentions) {
    return evaluate(policy, matcher, &(struct question){.call = action, .arn = arn}, context,
                    mentions);
}
