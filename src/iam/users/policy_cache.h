/* policy_cache.h keeps the policies that were parsed last, so that a request need not parse one.
 *
 * Invariants: An entry is used only for the very text and bucket that it was parsed from, so it is
 * never out of date. The cache has at most POLICY_CACHE_SLOTS entries.
 *
 * Threads: Any thread may call these functions. An entry never changes. */
#pragma once

#include "src/iam/access/policy.h"

enum {
    POLICY_CACHE_SLOTS = 128
};

struct cached_policy {
    struct arena arena;
    struct slice text;
    const struct policy *policy;
};

/* Fails as policy_parse does. The caller drops the reference in *out. */
MUST_USE bool policy_cache_parse(struct slice text, struct slice bucket, struct cached_policy **out,
                                 struct error *err);
/* Accepts NULL. */
void cached_policy_unref(struct cached_policy *entry);
