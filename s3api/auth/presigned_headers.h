/* presigned_headers.h: turns the headers that a presigner has moved into the query back into
 * headers. Invariants: What the query says replaces a header of the same name. Nothing becomes an
 * x-amz-* header of a signed request unless the signature covers it. */
#pragma once

#include "src/http/request.h"

/* After the signature is checked. Leaves in the query only the operation's own parameters. */
MUST_USE bool presigned_headers_move(struct http_request *http, struct error *err);
/* Before a SigV2 signature is checked, since that covers these as headers and not as parameters.
 * Drops the signature's own parameters. */
MUST_USE bool presigned_headers_move_v2(struct http_request *http, struct error *err);
