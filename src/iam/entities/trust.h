/* trust.h stores and reads a role's trust policy, which says who may assume the role.
 *
 * Invariants: Every user and role that a trust policy names existed when it was put. A later one of
 * the same name is not trusted.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/policy.h"
#include "src/iam/users/entity.h"

/* The role must have its serial. The caller writes it. Fails with ERR_MALFORMED_POLICY. */
MUST_USE bool trust_set(struct decision *decision, struct entity *role, struct slice text,
                        struct error *err);
/* *out lives as long as the arena. */
MUST_USE bool trust_read(const struct entity *role, struct arena *arena, const struct policy **out,
                         struct error *err);
