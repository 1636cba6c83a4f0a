#include "src/iam/access/call_access.h"

#include "keys/records/bucket_record.h"
#include "keys/schema/user_id.h"
#include "src/iam/access/reused_name.h"

struct evaluation {
    const struct call_request *request;
    struct matcher *matcher;
};

static enum access_decision judge(const struct policy *policy, const struct account_holder *holder,
                                  const void *subject) {
    const struct evaluation *evaluation = subject;
    const struct call_request *request = evaluation->request;
    struct request_context context =
        holder ? holder_context(holder, request->context) : *request->context;
    unsigned mentions;
    return policy_evaluate_call(policy, evaluation->matcher, request->action, request->arn,
                                &context, &mentions);
}

static bool is_in_own_account(const struct call_request *request) {
    struct iam_arn arn;
    return arn_parse(request->arn, &arn) &&
           slice_equal(arn.account, request->context->aliases.account);
}

static enum access_decision evaluate_trust(const struct call_request *request,
                                           struct matcher *matcher, unsigned *mentions) {
    const struct policy *trust = request->trust;
    const struct account_holder *holder = request->identity.holder;
    struct request_context of_holder;
    struct request_context context =
        holder && !is_in_own_account(request)
            ? foreign_context(holder, request->user, request->context, &of_holder)
            : *request->context;
    enum access_decision decision =
        policy_evaluate_call(trust, matcher, request->action, request->arn, &context, mentions);
    if (request->traits.serial > trust->last_serial)
        *mentions &= ~(unsigned)(MENTION_SELF | MENTION_ROLE);
    if (holder && holder->traits.serial > trust->last_serial)
        *mentions &= ~(unsigned)MENTION_HOLDER;
    *mentions = reused_name_drop_account(trust, *mentions, matcher->user, &request->traits, holder);
    /* A * is for those who have keys here, and not for all who can get a provider's token. */
    if (!request->user.ptr)
        *mentions &= MENTION_SELF;
    return decision;
}

static enum access_decision refuse(enum policy_kind kind, enum access_decision decision,
                                   enum policy_kind *denied_by) {
    *denied_by = kind;
    return decision;
}

/* With IAM, a key that expires could make one that does not. A role's session ends with its key. */
static bool is_allowed_as_holder(const struct call_request *request) {
    return request->context->aliases.holds_account &&
           (request->trust || !request->has_expiring_key);
}

/* A new key has no expiry and no policy, so only such a key may make one. */
static bool is_allowed_for_itself(const struct call_request *request) {
    return request->is_self_service && !request->has_expiring_key && !request->identity.key_policy;
}

enum access_decision call_access_decide(const struct call_request *request,
                                        enum policy_kind *denied_by) {
    if (slice_is(request->user, ROOT_USER))
        return ACCESS_ALLOW;
    struct matcher matcher = {user_id_name(request->user), .steps_left = request->steps_left};
    struct standing standing =
        identity_weigh(&request->identity, judge, &(struct evaluation){request, &matcher});
    if (standing.refusal != ACCESS_ALLOW)
        return refuse(standing.refused_by, standing.refusal, denied_by);
    bool is_allowed =
        standing.is_allowed || is_allowed_as_holder(request) || is_allowed_for_itself(request);
    unsigned mentions = 0;
    if (request->trust) {
        enum access_decision by_trust = evaluate_trust(request, &matcher, &mentions);
        if (access_is_final(by_trust))
            return refuse(POLICY_OF_TRUST, by_trust, denied_by);
        if (!mentions)
            return refuse(POLICY_OF_TRUST, ACCESS_IMPLICIT_DENY, denied_by);
        /* The trust policy alone is enough only within its own account. */
        if (request->user.ptr && !is_in_own_account(request))
            mentions = 0;
        is_allowed |= (mentions & MENTIONS_DIRECT) != 0;
    }
    if (!is_allowed)
        return refuse(POLICY_OF_IDENTITY, ACCESS_IMPLICIT_DENY, denied_by);
    bool is_role = request->context->aliases.session.ptr != NULL;
    return standing_conclude(&standing, mentions, is_role, denied_by);
}
