/* error_reply.h: an error as S3's XML, with the further elements that AWS gives its code.
 * Invariants: It repeats only what the request said, or what its caller was allowed to read. It
 *             never repeats a signed header, which a proxy may have added. */
#pragma once

#include "s3api/core/request.h"

/* Sets the status, the headers and the body. `request` is NULL if the HTTP was malformed. */
void error_reply(struct exchange *exchange, const struct request *request, const struct error *err);
