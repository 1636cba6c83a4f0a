/* multipart.h begins the upload of a part. UploadPart and the parts of replicas share it.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"

/* Reads the headers and opens request->attempt. `expected_bytes` may be SIZE_UNKNOWN. */
MUST_USE bool multipart_open_part(struct request *request, uint64_t expected_bytes,
                                  struct error *err);
