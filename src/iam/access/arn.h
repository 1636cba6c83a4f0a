/* arn.h parses the ARNs by which a policy names users and resources. Both functions fail with
 * ERR_MALFORMED_POLICY.
 *
 * Threads: These functions keep no state, so any thread may call them. */
#pragma once

#include "src/iam/access/pattern.h"

/* Extracts NAME from NAME, arn:aws:iam::NAME:root or arn:aws:iam::ACCOUNT:user/NAME. ACCOUNT is
 * ignored. *out borrows from the text. */
MUST_USE bool arn_read_user(struct slice text, struct slice *out, struct error *err);
/* Parses a resource into a pattern for BUCKET or BUCKET/KEY. Refuses a resource that can match
 * nothing in this bucket, so that a misspelt Deny is noticed. For an identity policy the bucket is
 * absent, and any will do. `flags` is PATTERN_VARIABLES or 0. */
MUST_USE bool arn_read_resource(struct arena *arena, struct slice text, struct slice bucket,
                                unsigned flags, struct pattern *out, struct error *err);
