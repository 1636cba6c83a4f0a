/* cors.h: lets a browser show a page the answers that the bucket's rules allow.
 * Invariants: The rules give no access: they only add headers to an answer.
 *             A request without an Origin reads no rules. */
#pragma once

#include "s3api/core/request.h"

/* For any request, before it is authenticated, so that errors get the headers too. */
MUST_USE bool cors_keep_headers(struct request *request, struct error *err);
