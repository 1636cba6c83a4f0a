/* policy_cache.h keeps the policies that were parsed last, so that a request need not parse one.
 *
 * Invariants: A bucket's policy is used only for the very text and bucket that it was parsed from,
 * and an identity policy only for the same row and versionstamp, so no entry is ever out of date.
 * Each kind has a fixed number of slots.
 *
 * Threads: Any thread may call these functions. An entry never changes. */
#pragma once

#include "keys/schema/row.h"
#include "src/iam/access/policy.h"

enum {
    POLICY_CACHE_SLOTS = 128,
    IDENTITY_CACHE_SLOTS = 1024,
};

struct cached_policy {
    struct arena arena;
    struct slice text;    /* Of a bucket's policy. */
    struct slice row_key; /* Of an identity policy, as is the versionstamp. */
    uint64_t versionstamp;
    const struct policy *policy;
};

/* Fails as policy_parse does. The caller drops the reference in *out. */
MUST_USE bool policy_cache_parse(struct slice text, struct slice bucket, struct cached_policy **out,
                                 struct error *err);
/* The same for the row of an identity policy, which must be present. */
MUST_USE bool policy_cache_parse_row(struct slice row_key, struct row row,
                                     struct cached_policy **out, struct error *err);
/* Accepts NULL. */
void cached_policy_unref(struct cached_policy *entry);
