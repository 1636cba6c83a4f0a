/* minio_context.h fills in the context keys of a request as MinIO does. MinIO takes most of them
 * from the request's own headers and query, and not from what the request will do. A policy that
 * was imported must allow a request with these values too, or it would allow more than it did.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/context_keys.h"
#include "src/iam/access/identity.h"

/* Whether the identity has a policy from MinIO that tests a context key. */
bool minio_context_is_needed(const struct identity *identity);
/* `stored` is the version that the check is about, or NULL. */
void minio_context_add(const struct request *request, const struct bucket *bucket,
                       const struct attributes *stored, struct arena *arena,
                       struct request_context *out);
