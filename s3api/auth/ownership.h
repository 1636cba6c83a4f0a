/* ownership.h: a bucket's ownership controls, which say who owns the objects of other writers. */
#pragma once

#include "s3api/core/request.h"

/* For a new bucket, whose owner and ACL must be set. */
MUST_USE bool ownership_read_header(const struct request *request, struct bucket_record *out,
                                    struct error *err);
