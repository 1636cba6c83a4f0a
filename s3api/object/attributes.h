/* attributes.h: all that a request says of a new object, and all that a reply says of a version. */
#pragma once

#include "s3api/core/request.h"

/* Reads the headers, and requires the rights that they need. It needs the view. */
MUST_USE bool attributes_read(struct request *request, struct attributes *out, struct error *err);
/* For a version that the request has just written. */
void attributes_reply_written(struct request *request, enum versioning versioning,
                              const struct manifest *manifest);
/* For the version that the request reads, but for its content headers and metadata. */
void attributes_reply_read(struct request *request);
