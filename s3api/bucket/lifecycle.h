/* lifecycle.h: tells a client when the bucket's lifecycle rules will remove what it names.
 * Invariants: Neither needs a view, and neither reads anything in a bucket without rules.
 *             The headers are advice, so rules that cannot be read fail no request. */
#pragma once

#include "s3api/core/request.h"

/* Sets x-amz-expiration for the current version of the request's key. */
void lifecycle_reply_expiry(struct request *request, const struct manifest *manifest);
/* Sets x-amz-abort-date and x-amz-abort-rule-id for an upload to the request's key. */
void lifecycle_reply_abort(struct request *request, uint64_t initiated_ms);
