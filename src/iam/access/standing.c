#include "src/iam/access/standing.h"

#include "keys/schema/user_id.h"

const char *policy_kind_name(enum policy_kind kind) {
    static const char *const names[] = {
        [POLICY_OF_BUCKET] = "the bucket's policy",
        [POLICY_OF_IDENTITY] = "an identity policy",
        [POLICY_OF_KEY] = "the access key's policy",
        [POLICY_OF_SESSION] = "the session's policy",
        [POLICY_OF_BOUNDARY] = "the permissions boundary",
        [POLICY_OF_HOLDER] = "a policy of the account's holder",
        [POLICY_OF_TRUST] = "the role's trust policy",
    };
    return names[kind];
}

const char *policy_kind_lack(enum policy_kind kind) {
    static const char *const lacks[] = {
        [POLICY_OF_BUCKET] = "the bucket's policy does not allow",
        [POLICY_OF_IDENTITY] = "no identity policy allows",
        [POLICY_OF_KEY] = "the access key's policy does not allow",
        [POLICY_OF_SESSION] = "no session policy allows",
        [POLICY_OF_BOUNDARY] = "the permissions boundary does not allow",
        [POLICY_OF_HOLDER] = "the account's holder is not allowed",
        [POLICY_OF_TRUST] = "the role's trust policy does not allow",
    };
    return lacks[kind];
}

struct request_context holder_context(const struct account_holder *holder,
                                      const struct request_context *context) {
    struct request_context out = *context;
    out.values[CONTEXT_USER_NAME] = user_id_name(holder->id);
    out.values[CONTEXT_USER_ID] = user_id_name(holder->id);
    out.values[CONTEXT_PRINCIPAL_ACCOUNT] = user_id_name(holder->id);
    out.values[CONTEXT_PRINCIPAL_ARN] = holder->arn;
    out.values[CONTEXT_PRINCIPAL_TYPE] = SLICE("Account");
    out.values[CONTEXT_PRINCIPAL_TAG] = holder->tags;
    out.values[CONTEXT_PROVIDER] = NO_SLICE;
    out.values[CONTEXT_CLAIM] = NO_SLICE;
    return out;
}

struct request_context foreign_context(const struct account_holder *holder, struct slice member,
                                       const struct request_context *context,
                                       struct request_context *of_holder) {
    struct request_context out = *context;
    if (out.values[CONTEXT_USER_NAME].ptr)
        out.values[CONTEXT_USER_NAME] = user_id_name(member);
    out.values[CONTEXT_PRINCIPAL_TAG] = NO_SLICE;
    *of_holder = holder_context(holder, context);
    out.of_holder = of_holder;
    return out;
}

struct weighing {
    const struct account_holder *holder; /* While its policies are weighed. */
    policy_judge *judge;
    const void *request;
    struct standing standing;
};

/* Returns whether one of the policies allows the request. */
static bool weigh(struct weighing *weighing, enum policy_kind kind,
                  const struct policy *const *policies, size_t count) {
    bool is_allowed = false;
    for (size_t i = 0; i < count && weighing->standing.refusal == ACCESS_ALLOW; i++) {
        enum access_decision decision =
            weighing->judge(policies[i], weighing->holder, weighing->request);
        is_allowed |= decision == ACCESS_ALLOW;
        if (access_is_final(decision)) {
            weighing->standing.refusal = decision;
            weighing->standing.refused_by = kind;
        }
    }
    return is_allowed;
}

static void weigh_limit(struct weighing *weighing, enum policy_kind kind,
                        const struct policy *const *policies, size_t count) {
    if (count && !weigh(weighing, kind, policies, count))
        weighing->standing.withheld |= POLICY_KIND_BIT(kind);
}

struct standing identity_weigh(const struct identity *identity, policy_judge *judge,
                               const void *request) {
    struct weighing weighing = {NULL, judge, request, {.refusal = ACCESS_ALLOW}};
    weighing.standing.is_allowed =
        weigh(&weighing, POLICY_OF_IDENTITY, identity->policies, identity->count);
    weigh_limit(&weighing, POLICY_OF_KEY, &identity->key_policy, identity->key_policy != NULL);
    weigh_limit(&weighing, POLICY_OF_BOUNDARY, &identity->boundary, identity->boundary != NULL);
    weigh_limit(&weighing, POLICY_OF_SESSION, identity->session_policies, identity->session_count);
    if (identity->holder) {
        const struct identity *holder = &identity->holder->identity;
        weighing.holder = identity->holder;
        weighing.standing.holder_is_allowed =
            weigh(&weighing, POLICY_OF_HOLDER, holder->policies, holder->count);
        weigh_limit(&weighing, POLICY_OF_HOLDER, &holder->boundary, holder->boundary != NULL);
    }
    return weighing.standing;
}

enum access_decision standing_conclude(const struct standing *standing, unsigned mentions,
                                       bool is_role, enum policy_kind *denied_by) {
    unsigned withheld = standing->withheld;
    if (mentions & MENTION_SELF)
        withheld &= ~POLICY_KIND_BIT(POLICY_OF_BOUNDARY);
    if (mentions & MENTION_SELF && is_role)
        withheld &= ~POLICY_KIND_BIT(POLICY_OF_SESSION);
    if (withheld && denied_by)
        *denied_by = (enum policy_kind)g_bit_nth_lsf(withheld, -1);
    return withheld ? ACCESS_IMPLICIT_DENY : ACCESS_ALLOW;
}
