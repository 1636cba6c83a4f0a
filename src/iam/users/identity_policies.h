/* identity_policies.h puts, deletes and attaches the policies of users and groups, each in one
 * transaction.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/policy_rows.h"

/* For these two, the holder is a user or a group for an inline policy, or else MANAGED. */
MUST_USE bool identity_policy_put(const struct objects *objects, struct holder holder,
                                  struct slice name, struct slice text, struct error *err);
/* Fails with ERR_USER_IN_USE while the policy is attached, since a Deny in it may be all that holds
 * its users back. */
MUST_USE bool identity_policy_delete(const struct objects *objects, struct holder holder,
                                     struct slice name, struct error *err);
/* Attaches a managed policy to a user or a group, or detaches it. It succeeds if it is repeated. */
MUST_USE bool identity_policy_attach(const struct objects *objects, struct holder holder,
                                     struct slice name, bool is_attached, struct error *err);
