/* identity_policies.h puts, deletes and attaches the policies of users, groups and roles.
 *
 * Invariants: A managed policy of another account than root's is attached only within that account,
 * whose holder can change it.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/users/entity.h"

/* These four change an entity that exists and can have policies, and write it. */
MUST_USE bool entity_put_inline(struct decision *decision, struct entity *entity, struct slice name,
                                struct policy_record wanted, struct error *err);
MUST_USE bool entity_delete_inline(struct decision *decision, struct entity *entity,
                                   struct slice name, struct error *err);
/* It succeeds if it is repeated. */
MUST_USE bool entity_attach(struct decision *decision, struct entity *entity, struct slice name,
                            bool is_attached, struct error *err);
/* An empty name removes the boundary. */
MUST_USE bool entity_set_boundary(struct decision *decision, struct entity *entity,
                                  struct slice name, struct error *err);

/* Deletes a managed policy with all its versions. Fails with ERR_USER_IN_USE while it is attached,
 * since a Deny in it may be all that holds its users back. */
MUST_USE bool managed_policy_remove(struct decision *decision, const struct entity *policy,
                                    struct error *err);

/* Each of these is one transaction. The holder is a user or a group, or else MANAGED. */
MUST_USE bool identity_policy_put(const struct objects *objects, struct holder holder,
                                  struct slice name, struct slice text, struct error *err);
MUST_USE bool identity_policy_delete(const struct objects *objects, struct holder holder,
                                     struct slice name, struct error *err);
MUST_USE bool identity_policy_attach(const struct objects *objects, struct holder holder,
                                     struct slice name, bool is_attached, struct error *err);
