/* put.h: the two halves of storing a whole object, for PutObject and for a form. */
#pragma once

#include "s3api/core/request.h"

/* Reads the headers and opens the attempt. It needs the view, and the guard's leave. */
MUST_USE bool put_object_open(struct request *request, uint64_t expected_bytes, struct error *err);
/* Needs request->fingerprint, and gives it the ETag that the client sees. Sets the reply's headers,
 * but not its status. */
MUST_USE bool put_object_commit(struct request *request, struct error *err);
