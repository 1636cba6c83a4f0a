/* reused_name.h keeps a user from inheriting what a policy gave to an earlier user of the same
 * name.
 *
 * Invariants: A user with a reused name is allowed only what the policy would allow both under that
 * name and under a name that nobody has. So the name can count against the user, but never in its
 * favour.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "keys/records/user_record.h"
#include "src/iam/access/identity.h"
#include "src/iam/access/policy.h"

/* Whether a principal or a condition spells this name out. */
bool policy_names_user(const struct policy *policy, struct slice name);
/* Whether the user's name counts as reused for this policy: the user is newer than the policy, and
 * either the policy spells the name out or another user has had it. */
bool reused_name_applies(const struct policy *policy, struct slice name,
                         const struct user_traits *traits);
/* Whether a name that counted as reused for a policy still does after an edit. It does if a
 * statement that was carried over may concern the user, and no new Allow names the user.
 * `is_carried` has an entry for each statement of `edited`. */
bool reused_name_survives_edit(const struct policy *edited, const bool *is_carried,
                               struct slice name, const struct user_traits *traits);
/* Returns the mentions without those by the id of an account that is newer than the policy. Its
 * author meant something else, such as a user that format 1 allowed to have that id as its name. */
unsigned reused_name_drop_account(const struct policy *policy, unsigned mentions, struct slice name,
                                  const struct user_traits *traits,
                                  const struct account_holder *holder);
/* Like policy_evaluate, for a caller for which reused_name_applies is true. */
enum access_decision reused_name_evaluate(const struct policy *policy, struct matcher *matcher,
                                          enum action action, struct slice key,
                                          const struct request_context *context,
                                          unsigned *mentions);
