/* request_context.h fills in the context keys of a request, such as aws:SourceIp and s3:prefix,
 * which the conditions of a policy test. The authorizer is its user.
 *
 * Invariants: A context key describes what the request will do, so different spellings with the
 * same effect give the same value.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/context_keys.h"

/* Adds the keys that say who is calling, how, when and from where. */
void context_add_caller(const struct request *request, const struct bucket *bucket,
                        struct arena *arena, struct request_context *out);
/* Adds the keys that describe the request's own operation. If `upload` is not NULL, the object's
 * attributes are those that the upload was created with. */
void context_add_operation(const struct request *request, const struct upload_record *upload,
                           struct arena *arena, struct request_context *out);
void context_add_tags(struct slice tags, struct request_context *out);
/* Whether the request is a CopyObject that keeps its source's tags. */
bool context_copies_tags(const struct request *request);
/* Removes ?versionId= from CONTEXT_COPY_SOURCE. Returns false if the source names no version. */
bool context_drop_source_version(struct request_context *context);
