/* attributes.h reads the attributes of a new object from a request's headers: its metadata, storage
 * class, tags, ACL and object lock. It also writes the reply headers that describe a version.
 * PutObject, forms, copies and multipart uploads all use it.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"

/* Reads the headers, and checks that the caller may set what they ask for. It needs request->view
 * to be open. */
MUST_USE bool attributes_read(struct request *request, struct attributes *out, struct error *err);
/* Adds the reply headers for a version that the request has just written. */
void attributes_reply_written(struct request *request, enum versioning versioning,
                              const struct manifest *manifest);
/* Adds the reply headers for request->head, except for its content headers and user metadata, which
 * metadata_reply adds. */
void attributes_reply_read(struct request *request);
