#include "src/iam/access/reused_name.h"

/* No user can have it. */
#define NOBODYS_NAME "#"

static const enum fact facts_of_name[] = {FACT_USER_NAME, FACT_USER_ID, FACT_PRINCIPAL_ACCOUNT,
                                          FACT_PRINCIPAL_ARN};

static struct slice fact_for(struct arena *arena, enum fact fact, struct slice name) {
    if (fact != FACT_PRINCIPAL_ARN)
        return name;
    return slice_of(arena_printf(arena, "arn:aws:iam::%.*s:root", SLICE_ARGS(name)));
}

static bool condition_names(const struct condition *condition, struct slice name) {
    bool is_of_name = false;
    for (size_t i = 0; i < G_N_ELEMENTS(facts_of_name); i++)
        is_of_name = is_of_name || condition->fact == facts_of_name[i];
    if (!is_of_name || condition->op->type != OPERAND_TEXT)
        return false;
    AUTO_ARENA arena = {0};
    struct slice value = fact_for(&arena, condition->fact, name);
    for (size_t i = 0; i < condition->count; i++) {
        struct pattern pattern = condition->operands[i].pattern;
        if (pattern_is_fixed(pattern) && pattern_matches(pattern, value, PLAIN_MATCHER))
            return true;
    }
    return false;
}

static bool statement_names(const struct statement *statement, struct slice name) {
    for (size_t i = 0; i < statement->principals.count; i++)
        if (slice_equal(statement->principals.users[i], name))
            return true;
    for (size_t i = 0; i < statement->condition_count; i++)
        if (condition_names(&statement->conditions[i], name))
            return true;
    return false;
}

bool policy_names_user(const struct policy *policy, struct slice name) {
    for (size_t i = 0; i < policy->count; i++)
        if (statement_names(&policy->statements[i], name))
            return true;
    return false;
}

bool namesake_is(const struct policy *policy, struct slice name, const struct user_traits *traits) {
    return !serial_is_meant(traits->serial, policy->last_serial, policy->barred) &&
           (traits->reuses_name || policy_names_user(policy, name));
}

bool namesake_stays(const struct policy *edited, const bool *is_carried, struct slice name,
                    const struct user_traits *traits) {
    bool inherits = false;
    for (size_t i = 0; i < edited->count; i++) {
        bool names_it = statement_names(&edited->statements[i], name);
        if (names_it && !is_carried[i] && !edited->statements[i].denies)
            return false;
        inherits |= is_carried[i] && (names_it || traits->reuses_name);
    }
    return inherits;
}

enum ruling namesake_judge(const struct policy *policy, struct matcher *matcher, enum action action,
                           struct slice key, const struct facts *facts) {
    enum ruling by_name = policy_judge(policy, matcher, action, key, facts);
    if (by_name == RULING_DENIED || by_name == RULING_TOO_COSTLY)
        return by_name;
    AUTO_ARENA arena = {0};
    struct facts masked = *facts;
    for (size_t i = 0; i < G_N_ELEMENTS(facts_of_name); i++)
        masked.values[facts_of_name[i]] = fact_for(&arena, facts_of_name[i], SLICE(NOBODYS_NAME));
    struct matcher stranger = *matcher;
    stranger.user = SLICE(NOBODYS_NAME);
    enum ruling as_stranger = policy_judge(policy, &stranger, action, key, &masked);
    matcher->steps_left = stranger.steps_left;
    return as_stranger == RULING_ALLOWED ? by_name : as_stranger;
}
