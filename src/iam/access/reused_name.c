#include "src/iam/access/reused_name.h"

/* No user can have this name. */
#define NOBODYS_NAME "#"

static const enum context_key identity_keys[] = {CONTEXT_USER_NAME, CONTEXT_USER_ID,
                                                 CONTEXT_PRINCIPAL_ACCOUNT, CONTEXT_PRINCIPAL_ARN};

static struct slice context_value_for(struct arena *arena, enum context_key context_key,
                                      struct slice name) {
    if (context_key != CONTEXT_PRINCIPAL_ARN)
        return name;
    return slice_of(arena_printf(arena, "arn:aws:iam::%.*s:root", SLICE_ARGS(name)));
}

static bool condition_names(const struct condition *condition, struct slice name) {
    bool tests_identity = false;
    for (size_t i = 0; i < G_N_ELEMENTS(identity_keys); i++)
        tests_identity = tests_identity || condition->context_key == identity_keys[i];
    if (!tests_identity || condition->op->type != OPERAND_TEXT)
        return false;
    AUTO_ARENA arena = {0};
    struct slice value = context_value_for(&arena, condition->context_key, name);
    for (size_t i = 0; i < condition->count; i++) {
        struct pattern pattern = condition->operands[i].pattern;
        if (pattern_is_fixed(pattern) && pattern_matches(pattern, value, PLAIN_MATCHER))
            return true;
    }
    return false;
}

static bool statement_names(const struct statement *statement, struct slice name) {
    for (size_t i = 0; i < statement->principals.count; i++)
        if (slice_equal(statement->principals.names[i].name, name))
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

bool reused_name_applies(const struct policy *policy, struct slice name,
                         const struct user_traits *traits) {
    return !serial_is_meant(traits->serial, policy->last_serial, policy->barred) &&
           (traits->reuses_name || policy_names_user(policy, name));
}

bool reused_name_survives_edit(const struct policy *edited, const bool *is_carried,
                               struct slice name, const struct user_traits *traits) {
    bool inherits = false;
    for (size_t i = 0; i < edited->count; i++) {
        bool names_it = statement_names(&edited->statements[i], name);
        if (names_it && !is_carried[i] && !edited->statements[i].denies)
            return false;
        inherits |= is_carried[i] && (names_it || traits->reuses_name);
    }
    return inherits;
}

unsigned reused_name_drop_account(const struct policy *policy, unsigned mentions, struct slice name,
                                  const struct user_traits *traits,
                                  const struct account_holder *holder) {
    if (holder && holder->traits.account > policy->last_serial)
        return mentions & ~(unsigned)MENTION_ACCOUNT;
    if (traits->account > policy->last_serial && !policy_names_user(policy, name))
        return mentions & ~(unsigned)MENTION_SELF;
    return mentions;
}

enum access_decision reused_name_evaluate(const struct policy *policy, struct matcher *matcher,
                                          enum action action, struct slice key,
                                          const struct request_context *context,
                                          unsigned *mentions) {
    unsigned own_mentions;
    enum access_decision by_name =
        policy_evaluate(policy, matcher, action, key, context, &own_mentions);
    *mentions = 0;
    if (by_name == ACCESS_EXPLICIT_DENY || by_name == ACCESS_TOO_COSTLY)
        return by_name;
    AUTO_ARENA arena = {0};
    struct request_context masked = *context;
    for (size_t i = 0; i < G_N_ELEMENTS(identity_keys); i++)
        masked.values[identity_keys[i]] =
            context_value_for(&arena, identity_keys[i], SLICE(NOBODYS_NAME));
    struct matcher stranger = *matcher;
    stranger.user = SLICE(NOBODYS_NAME);
    enum access_decision as_stranger =
        policy_evaluate(policy, &stranger, action, key, &masked, mentions);
    matcher->steps_left = stranger.steps_left;
    if (!(own_mentions & MENTIONS_DIRECT))
        *mentions &= own_mentions;
    return as_stranger == ACCESS_ALLOW ? by_name : as_stranger;
}
