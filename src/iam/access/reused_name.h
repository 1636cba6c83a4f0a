/* reused_name.h: keeps a user from getting what a policy meant for an earlier holder of its name.
 * Invariants: A namesake is allowed only what the policy would allow it both under its name and
 *             under one that nobody has. So its name can count against it, and never for it. */
#pragma once

#include "keys/records/user_record.h"
#include "src/iam/access/policy.h"

/* Whether a principal or a condition spells this name out. */
bool policy_names_user(const struct policy *policy, struct slice name);
/* Whether the user is newer than the policy, and its name is one that the policy spells out or that
 * another user has had. */
bool reused_name_applies(const struct policy *policy, struct slice name,
                         const struct user_traits *traits);
/* Whether a namesake of a policy is one of its edit too: it is, if a statement that was carried
 * over may concern it, and no new Allow names it. `is_carried` has an entry for each statement. */
bool reused_name_survives_edit(const struct policy *edited, const bool *is_carried,
                               struct slice name, const struct user_traits *traits);
/* As policy_judge, for a caller that is a namesake. */
enum access_decision reused_name_judge(const struct policy *policy, struct matcher *matcher,
                                       enum action action, struct slice key,
                                       const struct request_context *request_context);
