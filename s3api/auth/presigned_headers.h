/* presigned_headers.h turns the headers that a client has moved into the query of a presigned URL
 * back into headers, so that handlers need to look in only one place.
 *
 * Invariants: A value in the query replaces a header of the same name. Nothing becomes an x-amz-*
 * header of a signed request unless the signature covers it.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "src/http/request.h"

/* Call this after the signature is checked. It leaves only the operation's own parameters in the
 * query. */
MUST_USE bool presigned_headers_move(struct http_request *http, struct error *err);
/* Call this before a SigV2 signature is checked, because SigV2 signs these values as headers and
 * not as parameters. It drops the signature's own parameters. */
MUST_USE bool presigned_headers_move_v2(struct http_request *http, struct error *err);
