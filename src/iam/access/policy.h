/* policy.h parses a policy of a bucket or of an identity, or the trust policy of a role, and
 * evaluates it for one request. access.h combines the result with the other sources of rights.
 *
 * Invariants: A policy that parses is understood completely: no element of it is skipped.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/user_record.h"
#include "src/iam/access/action.h"
#include "src/iam/access/arn.h"
#include "src/iam/access/call_action.h"
#include "src/iam/access/condition.h"

enum {
    POLICY_BYTES_MAX = 20 * 1024,
    /* MinIO takes 20 KiB, and exports a policy in a form that may be longer. */
    IDENTITY_POLICY_BYTES_MAX = 32 * 1024,
    /* The limit on matching, for all checks of one request. It is about half a second of work. */
    MATCH_STEPS_MAX = 100 * 1000 * 1000,
};

enum access_decision {
    ACCESS_IMPLICIT_DENY, /* Nothing allows it. */
    ACCESS_ALLOW,
    ACCESS_EXPLICIT_DENY, /* By a statement. */
    ACCESS_TOO_COSTLY,    /* The matcher ran out of steps. */
};

struct principals {
    bool is_negated;
    bool has_everyone;
    struct principal_name *names;
    size_t count;
    struct slice *providers; /* The normalized ARNs under Federated, in a trust policy. */
    size_t provider_count;
};

/* The ways in which a statement can name the caller. */
enum mention {
    MENTION_ACCOUNT = 1,
    MENTION_HOLDER = 2,   /* It names the user that holds the caller's account. */
    MENTION_PUBLIC = 4,   /* By a * in a statement that is public. */
    MENTION_EVERYONE = 8, /* By any other *. */
    MENTION_ROLE = 16,
    MENTION_SELF = 32, /* It names this very user, session or provider. */
    /* The others leave it to the account's own policies whether the caller is allowed. */
    MENTIONS_DIRECT = MENTION_PUBLIC | MENTION_EVERYONE | MENTION_ROLE | MENTION_SELF,
};

struct resources {
    bool is_negated;
    struct pattern *patterns; /* Of BUCKET or BUCKET/KEY, or for a call of a whole ARN. */
    size_t count;
};

struct statement {
    bool denies;
    struct principals principals;
    action_set actions;
    struct resources resources;
    struct call_actions calls;
    struct resources call_resources;
    bool is_public;
    struct condition *conditions;
    size_t condition_count;
};

struct policy {
    struct slice bucket; /* Absent unless it is a bucket's policy. */
    enum policy_dialect dialect;
    struct statement *statements;
    size_t count;
    bool is_public;        /* It allows something to callers that it does not name. */
    bool needs_format_2;   /* A build of format 1 would not understand it. */
    uint64_t context_keys; /* The CONTEXT_BITs of the keys that its conditions test. */
    /* This and `barred` say which users the policy's names refer to. See serial_is_meant. */
    uint64_t last_serial;
    struct slice barred;
};

/* Fails with ERR_MALFORMED_POLICY, naming the cause. *out lives as long as the arena. */
MUST_USE bool policy_parse(struct slice text, struct slice bucket, struct arena *arena,
                           const struct policy **out, struct error *err);
/* As policy_parse, for a policy of a user, a group or a key. It has no principals, and may name any
 * bucket. */
MUST_USE bool policy_parse_identity(struct slice text, struct arena *arena,
                                    const struct policy **out, struct error *err);
/* As policy_parse, for the policy that says who may assume a role. It has no resources. */
MUST_USE bool policy_parse_trust(struct slice text, struct arena *arena, const struct policy **out,
                                 struct error *err);
/* Compares two texts, both of which must parse. Sets is_carried[i] to whether the old policy also
 * has the new policy's statement i. Returns false if the two are the same policy. */
bool policy_compare(struct slice old_text, struct slice new_text, bool *is_carried);
/* Evaluates the policy for the matcher's user. For an action on a key, an absent `key` asks whether
 * the action could be allowed on some key. *mentions gets the enum mention of each statement that
 * allows it. */
enum access_decision policy_evaluate(const struct policy *policy, struct matcher *matcher,
                                     enum action action, struct slice key,
                                     const struct request_context *request_context,
                                     unsigned *mentions);
/* As policy_evaluate, for an identity policy. `bucket` is empty for ListAllMyBuckets. */
enum access_decision policy_evaluate_in(const struct policy *policy, struct slice bucket,
                                        struct matcher *matcher, enum action action,
                                        struct slice key,
                                        const struct request_context *request_context);
/* As policy_evaluate, for a call of IAM or STS on the resource with this ARN. A caller with a web
 * token has no name, and is known by the context's CONTEXT_PROVIDER. */
enum access_decision policy_evaluate_call(const struct policy *policy, struct matcher *matcher,
                                          const char *action, struct slice arn,
                                          const struct request_context *request_context,
                                          unsigned *mentions);
