/* ownership.h handles a bucket's ownership controls, which say who owns the objects that other
 * users write to the bucket. ownership.c also holds the handlers that get, put and delete them.
 *
 * Threads: Only the thread that is serving a request may pass it to this function. */
#pragma once

#include "s3api/core/request.h"

/* Applies x-amz-object-ownership to the record of a new bucket, whose owner and ACL must already be
 * set. */
MUST_USE bool ownership_read_header(const struct request *request, struct bucket_record *out,
                                    struct error *err);
