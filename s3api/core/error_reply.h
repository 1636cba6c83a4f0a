/* error_reply.h renders an error as S3's XML, with the extra elements that AWS sends for that error
 * code.
 *
 * Invariants: A reply repeats only what the request said, or what its caller was allowed to read.
 * Unlike AWS's <CanonicalRequest>, it does not echo the signed headers, since a proxy may have
 * added some of them.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"

/* Sets the status, the headers and the body. `request` is NULL if the HTTP was malformed. */
void error_reply(struct exchange *exchange, const struct request *request, const struct error *err);
