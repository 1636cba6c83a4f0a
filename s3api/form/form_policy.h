/* form_policy.h checks the fields of an upload form against the POST policy that was signed for it.
 *
 * Invariants: A form passes only if every condition holds and every field is named by a condition.
 * The x-ignore-* fields, the policy and its signature need no condition. A policy with anything
 * that this module does not understand is refused.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"

struct size_range {
    uint64_t min_bytes;
    uint64_t max_bytes;
};

/* `policy` is in base64, and `fields` is from form_fields_normalize. Narrows *size to the range
 * that the policy allows for the file. Fails with ERR_INVALID_FORM_POLICY or ERR_ACCESS_DENIED. */
MUST_USE bool form_policy_require(struct slice policy, struct slice fields, uint64_t now_ms,
                                  struct size_range *size, struct error *err);
