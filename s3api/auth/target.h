/* target.h looks up the bucket, object or multipart upload that a request names, and admits the
 * request only if the authorizer allows its action. service.c calls it before any handler runs.
 *
 * Invariants: A caller that is refused can learn that a bucket exists, but nothing about its keys.
 *
 * Threads: Only the thread that is serving a request may pass it to these functions. */
#pragma once

#include "s3api/core/request.h"
#include "src/iam/access/action.h"

/* Opens request->view and looks up the bucket; a missing bucket is no error. It records the
 * bucket's generation in request->name, so that the name cannot come to mean a newer bucket. */
MUST_USE bool target_find_bucket(struct request *request, struct error *err);
/* Looks up what the route's authz_level calls for, and authorizes the route's action on it. */
MUST_USE bool target_admit(struct request *request, struct error *err);
/* Returns the route's action, or the matching action on a version if the request names a
 * version. */
enum action target_action(const struct request *request);
