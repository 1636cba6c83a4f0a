/* request_context.h: reads from a request what a policy's conditions can ask about.
 * Invariants: A fact says what the request will do: spellings that act alike give one value. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/context_keys.h"

/* Who calls, how, when and from where. */
void context_add_caller(const struct request *request, const struct bucket *bucket,
                        struct arena *arena, struct request_context *out);
/* What the request asks of its own target. With an upload, what that was created with counts. */
void context_add_operation(const struct request *request, const struct upload_record *upload,
                           struct arena *arena, struct request_context *out);
void context_add_tags(struct slice tags, struct request_context *out);
/* Whether it is a CopyObject that keeps its source's tags. */
bool context_copies_tags(const struct request *request);
/* Cuts ?versionId= off the copy source. False if it has none. */
bool context_drop_source_version(struct request_context *request_context);
