/* arn.h: how a policy names users and resources. Both calls fail with ERR_MALFORMED_POLICY. */
#pragma once

#include "src/iam/access/pattern.h"

/* NAME, arn:aws:iam::NAME:root or arn:aws:iam::ACCOUNT:user/NAME, whose account is not looked at.
 * *out borrows from the text. */
MUST_USE bool arn_read_user(struct slice text, struct slice *out, struct error *err);
/* As a pattern of BUCKET or BUCKET/KEY. One that can match nothing in this bucket is refused, so
 * that a misspelt Deny is noticed. `flags` is PATTERN_VARIABLES or 0. */
MUST_USE bool arn_read_resource(struct arena *arena, struct slice text, struct slice bucket,
                                unsigned flags, struct pattern *out, struct error *err);
