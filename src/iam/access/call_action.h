/* call_action.h reads the actions of IAM and STS in a policy, such as iam:CreateUser. A request to
 * either service is a "call".
 *
 * Threads: The tables are constant, so any thread may call these functions. */
#pragma once

#include "src/iam/access/pattern.h"

/* The Action or NotAction of a statement, as far as it is about calls. Zeroed, it has none. */
struct call_actions {
    bool is_negated;
    struct pattern *patterns;
    size_t count;
};

/* Adds the name, which may have wildcards. The patterns must have room. Returns false if it matches
 * no action of IAM or STS, in Talus or at AWS. */
MUST_USE bool call_actions_add(struct call_actions *actions, struct slice name,
                               struct arena *arena);
bool call_actions_have(const struct call_actions *actions, const char *action,
                       struct matcher *matcher);
