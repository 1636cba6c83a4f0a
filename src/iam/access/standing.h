/* standing.h weighs the policies of an identity for one request. The decisions on S3's requests and
 * on IAM's calls both start and end with it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/identity.h"
#include "src/iam/access/policy.h"

enum policy_kind {
    POLICY_OF_BUCKET,
    POLICY_OF_IDENTITY,
    POLICY_OF_KEY,
    POLICY_OF_SESSION,
    POLICY_OF_BOUNDARY,
    POLICY_OF_HOLDER, /* Any that binds the holder of the caller's account. */
    POLICY_OF_TRUST,
};

/* Returns words for a refusal, such as "an identity policy". */
const char *policy_kind_name(enum policy_kind kind);
/* Returns the words before an action that is not allowed, such as "no identity policy allows". */
const char *policy_kind_lack(enum policy_kind kind);

/* Returns the context with the holder in the caller's place, so that a variable in the holder's
 * policies never takes a value that a member has chosen. */
struct request_context holder_context(const struct account_holder *holder,
                                      const struct request_context *context);

/* Returns a member's context as another account's policy sees it. An account chooses its members'
 * names and tags, so there they go by their stored names, and have no tags. The result points to
 * *of_holder, which this sets. */
struct request_context foreign_context(const struct account_holder *holder, struct slice member,
                                       const struct request_context *context,
                                       struct request_context *of_holder);

/* What an identity's policies say to one request. */
struct standing {
    enum access_decision refusal; /* ACCESS_ALLOW unless a policy refuses for good. */
    enum policy_kind refused_by;
    bool is_allowed;        /* By a policy that gives rights. */
    bool holder_is_allowed; /* The same for the account's holder. */
    unsigned withheld;      /* Bit n is set if the narrowing policies of kind n do not allow it. */
};

#define POLICY_KIND_BIT(kind) (1U << (kind))

/* `holder` is NULL unless the policy is that holder's. */
typedef enum access_decision policy_judge(const struct policy *policy,
                                          const struct account_holder *holder, const void *request);
struct standing identity_weigh(const struct identity *identity, policy_judge *judge,
                               const void *request);
/* Ends a decision for a request that something allows: it stands unless a narrowing policy
 * withholds it. As at AWS, a resource's policy that names the very user or session outweighs a
 * boundary, and for a role's session also the session's policies. `denied_by` may be NULL. */
enum access_decision standing_conclude(const struct standing *standing, unsigned mentions,
                                       bool is_role, enum policy_kind *denied_by);

/* Whether the result is a refusal that nothing else can outweigh. */
static inline bool access_is_final(enum access_decision decision) {
    return decision == ACCESS_EXPLICIT_DENY || decision == ACCESS_TOO_COSTLY;
}
