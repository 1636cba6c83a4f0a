/* form_policy.h: judges a form's fields by the policy that was signed for it. Pure.
 * Invariants: Every condition holds, and every field is named by one, but for x-ignore-*, the
 *             policy and its signature. What it does not understand it refuses. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct size_range {
    uint64_t min_bytes;
    uint64_t max_bytes;
};

/* `policy` is in base64, and `fields` is from form_fields_settle. Narrows *size to what the policy
 * allows the file. Fails with ERR_INVALID_FORM_POLICY or ERR_ACCESS_DENIED. */
MUST_USE bool form_policy_require(struct slice policy, struct slice fields, uint64_t now_ms,
                                  struct size_range *size, struct error *err);
