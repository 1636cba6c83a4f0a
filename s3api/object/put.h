/* put.h stores a whole object in two steps, one before its bytes arrive and one after. PutObject
 * and form uploads share it.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

/* Reads the headers and opens request->attempt. request->view must be open, and the write must
 * already be authorized. */
MUST_USE bool put_object_open(struct request *request, uint64_t expected_bytes, struct error *err);
/* Commits the object. request->fingerprint must be set, and afterwards holds the ETag that the
 * client sees. Sets the reply's headers, but not its status. */
MUST_USE bool put_object_commit(struct request *request, struct error *err);
