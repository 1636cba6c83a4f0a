/* builtin_policies.h has the managed policies that AWS provides under arn:aws:iam::aws:policy/, as
 * far as they concern S3 and IAM. Every account can attach them, and none can change them.
 *
 * Threads: The table is constant, so any thread may call these functions. */
#pragma once

#include "src/base/slice.h"

/* The stored name of each starts with this. */
#define BUILTIN_PREFIX "aws:"

struct builtin_policy {
    const char *name; /* The stored name. */
    const char *text;
};

/* It ends with a zeroed entry. */
extern const struct builtin_policy builtin_policies[];

/* Returns an absent slice if no built-in policy has this stored name. */
struct slice builtin_policy_text(struct slice name);

static inline bool policy_is_builtin(struct slice name) {
    return slice_starts_with(name, SLICE(BUILTIN_PREFIX));
}
