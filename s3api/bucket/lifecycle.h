/* lifecycle.h adds the reply headers that tell a client when the bucket's lifecycle rules will
 * remove an object or an upload. lifecycle.c also holds the handlers that get, put and delete the
 * rules.
 *
 * Invariants: Neither function needs request->view to be open, and neither reads anything in a
 * bucket without rules. The headers are only advice, so rules that cannot be read fail no request.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

/* Sets x-amz-expiration for the current version of the request's key. */
void lifecycle_reply_expiry(struct request *request, const struct manifest *manifest);
/* Sets x-amz-abort-date and x-amz-abort-rule-id for an upload to the request's key. */
void lifecycle_reply_abort(struct request *request, uint64_t initiated_ms);
