/* cors.h adds the CORS headers that a bucket's rules call for, so that a browser lets a page from
 * another origin read the reply. cors.c also holds the handlers of preflights and of the CORS
 * configuration.
 *
 * Invariants: The rules grant no access: they only add headers to a reply. A request without an
 * Origin header reads no rules.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"

/* Call this for every request before it is authenticated, so that error replies get the headers
 * too. */
MUST_USE bool cors_keep_headers(struct request *request, struct error *err);
