/* hoist.h: turns the headers that a presigner has moved into the query back into headers.
 * Invariants: It runs after the signature is checked. What the query says is signed, so it
 *             replaces a header of the same name. */
#pragma once

#include "src/http/request.h"

/* Leaves in the query only the operation's own parameters. */
MUST_USE bool hoist_query(struct http_request *http, struct error *err);
