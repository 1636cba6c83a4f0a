/* request_context.h: reads from a request what a policy's conditions can ask about.
 * Invariants: A fact says what the request will do: spellings that act alike give one value. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/context_keys.h"

/* Who calls, how, when and from where. */
void facts_of_caller(const struct request *request, const struct bucket *bucket,
                     struct arena *arena, struct facts *out);
/* What the request asks of its own target. With an upload, what that was created with counts. */
void facts_of_operation(const struct request *request, const struct upload_record *upload,
                        struct arena *arena, struct facts *out);
void facts_of_tags(struct slice tags, struct facts *out);
/* Whether it is a CopyObject that keeps its source's tags. */
bool facts_copies_tags(const struct request *request);
/* Cuts ?versionId= off the copy source. False if it has none. */
bool facts_drop_source_version(struct facts *facts);
