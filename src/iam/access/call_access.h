/* call_access.h decides whether a caller may make a call of IAM or STS, as access.h does for S3. It
 * does no I/O.
 *
 * Invariants: Root may make every call, and the holder of an account every call in that account
 * which its policies do not deny or withhold, unless its key expires. Anybody else needs an Allow
 * that names the action: in an identity policy, or for assuming a role in the role's trust policy.
 * Only self-service needs none, with a key that has no expiry and no policy. A Deny always wins.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/standing.h"

struct call_request {
    const char *action; /* Such as "iam:CreateUser". */
    struct slice arn;   /* Of what it is done to, or "*". */
    struct slice user;  /* The caller's id, or absent if it has only a web token. */
    struct user_traits traits;
    struct identity identity;
    const struct request_context *context;
    /* Only for assuming a role. A user or a role that is newer than the policy's last_serial is not
     * the one that the policy names. */
    const struct policy *trust;
    uint64_t steps_left; /* The budget for matching patterns. */
    bool has_expiring_key;
    bool is_self_service; /* The call is on the caller's own keys, and may do without an Allow. */
};

/* Every result but ACCESS_ALLOW is a refusal, and sets *denied_by. */
enum access_decision call_access_decide(const struct call_request *request,
                                        enum policy_kind *denied_by);
